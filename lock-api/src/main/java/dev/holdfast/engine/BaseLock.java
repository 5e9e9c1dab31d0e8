package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.config.Durations;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every way of asking for a lock, written once over {@link #claim}. */
abstract class BaseLock implements DistributedLock {
    final Client client;
    final HoldTerms terms;

    BaseLock(Client client, HoldTerms terms) {
        this.client = client;
        this.terms = terms;
    }

    /**
     * Starts a wait, on the caller's thread. The result is empty for busy, may complete on one of the engine's threads,
     * and withdraws when it is cancelled.
     *
     * @param owner the calling thread if the hold is to belong to it, and so may re-enter
     */
    abstract CompletableFuture<Optional<OpenHold>> claim(long waitNanos, @Nullable Thread owner);

    abstract BaseLock with(HoldTerms other);

    /** Equal for values that stand for the same lock. */
    abstract Object identity();

    /** Blocks for a hold of this thread's. Empty means busy. */
    Optional<OpenHold> take(long waitNanos, boolean interruptible) throws InterruptedException {
        CompletableFuture<Optional<OpenHold>> result = claim(waitNanos, Thread.currentThread());
        if (interruptible) {
            try {
                result.handle((hold, error) -> true).get();
            } catch (InterruptedException e) {
                if (result.cancel(false)) {
                    throw e;
                }
                Thread.currentThread().interrupt();
            } catch (ExecutionException e) {
                throw new AssertionError("handle() leaves no failure", e);
            }
        }
        return Stages.result(result);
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
        long nanos = HoldTerms.nanos("The wait", wait);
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
        return start(wait, hold -> hold.orElseThrow(() -> busy(wait)));
    }

    @Override
    public final CompletableFuture<Optional<Hold>> tryAcquireAsync(Duration wait) {
        return start(wait, hold -> hold);
    }

    private <T> CompletableFuture<T> start(Duration wait, Function<Optional<Hold>, T> shape) {
        long nanos = HoldTerms.nanos("The wait", wait);
        CompletableFuture<Optional<OpenHold>> taken;
        try {
            taken = claim(nanos, null);
        } catch (LockException | IllegalStateException e) {
            return CompletableFuture.failedFuture(e);
        }
        Pending<T> result = new Pending<>();
        Stages.onDone(
                taken,
                (hold, error) -> client.scheduler.callback(() -> {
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
                }));
        Stages.after(result, () -> taken.cancel(false));
        return result;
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
            if (terms.maxHoldNanos() != HoldTerms.FOREVER) {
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
        Stages.onDone(acquired, (hold, error) -> {
            if (error != null) {
                result.completeExceptionally(error);
            } else {
                Stages.<T>runHolding(hold, body, result);
            }
        });
        Stages.<T>after(result, () -> acquired.cancel(false));
        return result;
    }

    @Override
    public final DistributedLock maxHold(Duration age) {
        return with(terms.withMaxHold(age));
    }

    @Override
    public final DistributedLock label(String label) {
        return with(terms.withLabel(label));
    }

    @Override
    public final Lock asLock() {
        return new LockView(this);
    }
}
