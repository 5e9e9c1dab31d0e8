package dev.holdfast.recipes;

import static java.util.Objects.requireNonNull;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.config.Durations;
import dev.holdfast.local.Caller;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.OpenHold;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Scheduler;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every way of asking for a lock, written once over {@link #start}. */
public abstract class BaseLock implements DistributedLock {
    private final Scheduler scheduler;
    private final HoldOptions options;

    BaseLock(Scheduler scheduler, HoldOptions options) {
        this.scheduler = scheduler;
        this.options = options;
    }

    /** The client's clock and threads. No two clients share them. */
    final Scheduler scheduler() {
        return scheduler;
    }

    final HoldOptions options() {
        return options;
    }

    /**
     * Starts a wait, on the caller's thread. The result is empty for busy, may complete on one of the engine's threads,
     * and withdraws when it is cancelled.
     *
     * @param caller the call that is to get the hold
     */
    public abstract CompletableFuture<Optional<OpenHold>> start(long waitNanos, Caller caller);

    abstract BaseLock with(HoldOptions other);

    /** Equal for values that stand for the same lock. */
    abstract Object identity();

    /** Blocks for a hold of this thread's. Empty means busy. */
    Optional<OpenHold> take(long waitNanos, boolean interruptible) throws InterruptedException {
        return await(new Caller(Thread.currentThread(), false), waitNanos, interruptible);
    }

    final Optional<OpenHold> await(Caller caller, long waitNanos, boolean interruptible) throws InterruptedException {
        try {
            CompletableFuture<Optional<OpenHold>> result = start(waitNanos, caller);
            if (interruptible && !result.isDone()) {
                awaitInterruptibly(result);
            }
            return Futures.result(result);
        } catch (InterruptedException | RuntimeException | Error e) {
            caller.leave();
            throw e;
        }
    }

    /** An interrupt that comes too late to end the wait is kept. */
    private void awaitInterruptibly(CompletableFuture<?> result) throws InterruptedException {
        try {
            result.get();
        } catch (ExecutionException failed) {
            // The caller reads the result.
        } catch (InterruptedException e) {
            if (result.cancel(false)) {
                throw new InterruptedException("Interrupted while waiting for " + this);
            }
            Thread.currentThread().interrupt();
        }
    }

    Optional<OpenHold> takeUninterruptibly(long waitNanos) {
        try {
            return take(waitNanos, false);
        } catch (InterruptedException e) {
            throw new AssertionError("The wait was not interruptible", e);
        }
    }

    @Override
    public final Hold acquire(Duration wait) throws InterruptedException {
        Optional<Hold> hold = tryAcquire(wait);
        if (hold.isEmpty()) {
            throw busy(wait);
        }
        return hold.get();
    }

    @Override
    public final Optional<Hold> tryAcquire() {
        return widen(takeUninterruptibly(0));
    }

    @Override
    public final Optional<Hold> tryAcquire(Duration wait) throws InterruptedException {
        long nanos = HoldOptions.nanos("The wait", wait);
        if (Thread.interrupted()) {
            throw new InterruptedException("Interrupted before waiting for " + this);
        }
        return widen(take(nanos, true));
    }

    @SuppressWarnings("unchecked") // An Optional is immutable.
    private static Optional<Hold> widen(Optional<? extends Hold> hold) {
        return (Optional<Hold>) hold;
    }

    @Override
    public final CompletableFuture<Hold> acquireAsync(Duration wait) {
        return startAsync(wait, hold -> hold.orElseThrow(() -> busy(wait)));
    }

    @Override
    public final CompletableFuture<Optional<Hold>> tryAcquireAsync(Duration wait) {
        return startAsync(wait, hold -> hold);
    }

    private <T> CompletableFuture<T> startAsync(Duration wait, Function<Optional<Hold>, T> shape) {
        long nanos = HoldOptions.nanos("The wait", wait);
        Caller caller = Caller.withoutThread();
        try {
            return forUser(start(nanos, caller), caller, shape);
        } catch (LockException | IllegalStateException e) {
            return CompletableFuture.failedFuture(e);
        } catch (Error outOfStackOrMemory) {
            caller.leave();
            throw outOfStackOrMemory;
        }
    }

    /** The user's future of a wait. It completes on a callback thread, and ending it ends the wait. */
    private <T> CompletableFuture<T> forUser(
            CompletableFuture<Optional<OpenHold>> taken, Caller caller, Function<Optional<Hold>, T> shape) {
        Pending<T> result = new Pending<>();
        Futures.after(result, () -> taken.cancel(false));
        Futures.onDone(taken, (hold, error) -> {
            try {
                scheduler.callback(() -> deliver(result, hold, error, shape));
            } catch (Error outOfStackOrMemory) {
                if (result.preventDelivery()) {
                    caller.leave();
                    scheduler.callback(() -> result.completeExceptionally(outOfStackOrMemory));
                }
            }
        });
        return result;
    }

    private static <T> void deliver(
            Pending<T> result, Optional<OpenHold> hold, @Nullable Throwable error, Function<Optional<Hold>, T> shape) {
        if (error != null) {
            result.completeExceptionally(error);
            return;
        }
        try {
            if (!result.deliver(shape.apply(widen(hold)))) {
                hold.ifPresent(OpenHold::discard);
            }
        } catch (LockTimeoutException e) {
            result.completeExceptionally(e);
        }
    }

    private LockTimeoutException busy(Duration wait) {
        return new LockTimeoutException("A rival held " + this + " throughout a wait of " + Durations.show(wait)
                + ". LockClient.inspect shows who.");
    }

    @Override
    public final <T extends @Nullable Object, E extends Exception> T call(Duration wait, Body<T, E> body)
            throws E, InterruptedException {
        requireNonNull(body, "body");
        try (OpenHold hold = (OpenHold) acquire(wait)) {
            if (options.maxHoldNanos() != HoldOptions.FOREVER) {
                hold.expectClose();
            }
            return body.run(hold);
        }
    }

    @Override
    public final <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Duration wait, Function<? super Hold, ? extends CompletionStage<T>> body) {
        requireNonNull(body, "body");
        CompletableFuture<Hold> acquired = acquireAsync(wait);
        CompletableFuture<T> result = new CompletableFuture<>();
        Futures.onDone(acquired, (hold, error) -> {
            if (error != null) {
                result.completeExceptionally(error);
            } else {
                Futures.<T>runHolding(hold, body, result);
            }
        });
        Futures.<T>after(result, () -> acquired.cancel(false));
        return result;
    }

    @Override
    public final DistributedLock maxHold(Duration age) {
        return with(options.withMaxHold(age));
    }

    @Override
    public final DistributedLock label(String label) {
        return with(options.withLabel(label));
    }

    @Override
    public final Lock asLock() {
        return new LockView(this);
    }
}
