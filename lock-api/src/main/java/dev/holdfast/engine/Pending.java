package dev.holdfast.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A user's future of a hold, or one derived from it. Ending any of them by hand, as {@code orTimeout} does, ends the
 * wait. A plain future would go on to accept the hold and then skip the stage that was to close it.
 */
final class Pending<T extends @Nullable Object> extends Pickup<T> {
    private final Wait wait;

    /** What a future shares with those derived from it. */
    private static final class Wait {
        final Pending<?> source;
        final Future<?> claim;
        final AtomicBoolean decided = new AtomicBoolean();
        volatile @Nullable Route grantedBy;

        Wait(Pending<?> source, Future<?> claim) {
            this.source = source;
            this.claim = claim;
        }
    }

    /** Cancelling {@code claim} withdraws it. */
    Pending(Future<?> claim) {
        this.wait = new Wait(this, claim);
    }

    private Pending(Wait wait) {
        this.wait = wait;
    }

    /** Gives the wait's result. False if nobody wants it any more. */
    boolean deliver(T value) {
        if (!wait.decided.compareAndSet(false, true)) {
            return false;
        }
        if (holdIn(value) instanceof OpenHold hold) {
            wait.grantedBy = hold.route();
        }
        return offer(value, wait.grantedBy);
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        collect();
        return new Pending<>(wait);
    }

    /** A decorator passes the hold on to a derived future in this way, and that future's caller may be gone too. */
    @Override
    public boolean complete(@Nullable T value) {
        Route route = wait.source == this ? null : wait.grantedBy;
        return (route != null && holdIn(value) != null) ? offer(value, route) : end(() -> super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable error) {
        return end(() -> super.completeExceptionally(error));
    }

    @Override
    public boolean cancel(boolean interrupt) {
        return end(() -> super.cancel(interrupt));
    }

    /** This one ends first, so that it keeps its own result and not the source's cancellation. */
    private boolean end(BooleanSupplier own) {
        boolean waiting = wait.decided.compareAndSet(false, true);
        boolean ended = own.getAsBoolean();
        collect();
        if (waiting) {
            wait.source.cancel(false);
            wait.claim.cancel(false);
        }
        return ended;
    }
}
