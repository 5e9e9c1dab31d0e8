package dev.holdfast.recipes;

import dev.holdfast.local.OpenHold;
import dev.holdfast.local.UseCaseContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A user's future of a hold, or one derived from it. Ending any of them by hand, as {@code orTimeout} does, ends the
 * wait. A plain future would go on to accept the hold and then skip the stage that was to close it.
 */
final class Pending<T extends @Nullable Object> extends Pickup<T> {
    private final @Nullable Pending<?> source;
    private final AtomicBoolean decided;
    private volatile @Nullable UseCaseContext grantedBy;

    /** The future that the hold waits on: this one, until a decorator hands the hold on. */
    private volatile Pending<?> outlet = this;

    Pending() {
        this(null, new AtomicBoolean());
    }

    private Pending(@Nullable Pending<?> source, AtomicBoolean decided) {
        this.source = source;
        this.decided = decided;
    }

    /** Gives the wait's result. False if nobody wants it any more. */
    boolean deliver(T value) {
        if (holdIn(value) instanceof OpenHold hold) {
            grantedBy = hold.context();
        }
        return decided.compareAndSet(false, true) && offer(value, grantedBy);
    }

    /** Makes {@link #deliver} fail from now on. False if it is too late. This needs no memory. */
    boolean preventDelivery() {
        return decided.compareAndSet(false, true);
    }

    @Override
    public boolean handOver(T hold) {
        if (source == null || source.grantedBy == null) {
            return offer(hold, null);
        }
        source.outlet = this;
        return offer(hold, source.grantedBy);
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        collect();
        return new Pending<>(source == null ? this : source, decided);
    }

    @Override
    public boolean complete(@Nullable T value) {
        return end(() -> super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable error) {
        return end(() -> super.completeExceptionally(error));
    }

    @Override
    public boolean cancel(boolean interrupt) {
        return end(() -> super.cancel(interrupt));
    }

    /**
     * This one ends first, so that it keeps its own result and not the source's cancellation. The outlet is read before
     * that, because completing this one may be what hands the hold on.
     */
    private boolean end(BooleanSupplier own) {
        decided.set(true);
        Pending<?> waitedOn = source == null ? this : source.outlet;
        boolean ended = own.getAsBoolean();
        collect();
        waitedOn.cancelIfUnseen();
        return ended;
    }
}
