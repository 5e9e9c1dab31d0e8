package dev.holdfast.recipes;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.local.UseCaseContext;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.spi.HoldFuture;
import dev.holdfast.spi.Name;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A future that keeps its hold back once a {@code get} has given up, because that caller may be gone. Reading the
 * future completes it, and so does a stage. After a lease with neither, it fails and the hold is closed. That is
 * safe only because the future was never complete: no work can have started on the strength of it.
 */
abstract class Pickup<T extends @Nullable Object> extends HoldFuture<T> {
    private static final int ARRIVING = -1;
    private static final int MAKERS_STAGES = 1;
    private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private record Kept<T extends @Nullable Object>(T value, Hold hold, UseCaseContext context) {}

    /** How many gets have given up, or {@link #ARRIVING}. A get cannot leave between a check for it and the result. */
    private final AtomicInteger departures = new AtomicInteger();

    private final AtomicReference<@Nullable Kept<T>> kept = new AtomicReference<>();

    static @Nullable Hold holdIn(@Nullable Object value) {
        Object content = value instanceof Optional<?> optional ? optional.orElse(null) : value;
        return content instanceof Hold hold ? hold : null;
    }

    /** Completes with a value, or keeps it back. False leaves its hold for the caller to close. */
    final boolean offer(T value, @Nullable UseCaseContext context) {
        Hold hold = holdIn(value);
        if (hold == null || context == null || isAwaited()) {
            return super.complete(value);
        }
        Kept<T> offered = new Kept<>(value, hold, context);
        if (super.isDone() || !kept.compareAndSet(null, offered)) {
            return false;
        }
        hold.onLost(() -> drop(offered));
        watch(offered, context.store().leaseNanos() / CHECK_NANOS);
        return true;
    }

    /** True obliges the caller to complete the future. A thread that is blocked in a get counts as a dependent. */
    private boolean isAwaited() {
        int seen = departures.get();
        return (seen <= 0 || getNumberOfDependents() > MAKERS_STAGES) && departures.compareAndSet(seen, ARRIVING);
    }

    /** Some dependents, such as those of {@code allOf}, attach through no method that could be overridden. */
    private void watch(Kept<T> offered, long checksLeft) {
        Scheduler scheduler = offered.context().loop().scheduler();
        if (super.isDone() || isAwaited()) {
            collect();
        } else if (checksLeft == 0) {
            drop(offered);
        } else {
            scheduler.schedule(CHECK_NANOS, () -> scheduler.callback(() -> watch(offered, checksLeft - 1)));
        }
    }

    private void drop(Kept<T> offered) {
        super.completeExceptionally(new LockLostException("The hold of lock "
                + Name.quote(offered.hold().name()) + " was granted after a get on its future had given up, and"
                + " ended before anyone came for it. Acquire it again."));
        collect();
    }

    /** Completes with what is kept back, or closes its hold if the future has ended otherwise. */
    final void collect() {
        Kept<T> offered = kept.get();
        if (offered != null && kept.compareAndSet(offered, null) && !super.complete(offered.value())) {
            Futures.after(offered.hold().closeAsync(), () -> {});
        }
    }

    /** Cancelling a future that is done would run its remaining stages on this thread, which may be a shared timer. */
    final void cancelIfUnseen() {
        if (!super.isDone()) {
            cancel(false);
        }
    }

    /** Lets a get give up, unless the hold is arriving: then it waits for that, and says no. */
    private boolean depart() {
        if (departures.updateAndGet(n -> n == ARRIVING ? n : n % Integer.MAX_VALUE + 1) != ARRIVING) {
            return true;
        }
        handle((value, error) -> true).join();
        return false;
    }

    @Override
    public final T get() throws InterruptedException, ExecutionException {
        collect();
        try {
            return super.get();
        } catch (InterruptedException e) {
            return afterInterrupt(e);
        }
    }

    @Override
    public final T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        collect();
        try {
            return super.get(timeout, unit);
        } catch (InterruptedException e) {
            return afterInterrupt(e);
        } catch (TimeoutException e) {
            if (depart()) {
                throw e;
            }
            return super.get();
        }
    }

    private T afterInterrupt(InterruptedException interrupt) throws InterruptedException, ExecutionException {
        if (depart()) {
            throw interrupt;
        }
        Thread.currentThread().interrupt();
        return super.get();
    }

    @Override
    public final T join() {
        collect();
        return super.join();
    }

    @Override
    public final T getNow(T valueIfAbsent) {
        collect();
        return super.getNow(valueIfAbsent);
    }

    @Override
    public final CompletableFuture<T> toCompletableFuture() {
        collect();
        return this;
    }

    @Override
    public final CompletionStage<T> minimalCompletionStage() {
        collect();
        return super.minimalCompletionStage();
    }

    @Override
    public final boolean isDone() {
        collect();
        return super.isDone();
    }
}
