package dev.holdfast.micrometer;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.spi.HoldFuture;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A lock whose waits and holds are spans. They start in the call, because only the caller knows their parent. */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks end spans or pass an outcome on; nobody awaits a late grant.
record ObservedLock(DistributedLock lock, Spans spans) implements DistributedLock {
    @Override
    public Hold acquire(Duration wait) throws InterruptedException {
        return traced(trace -> trace.acquired(lock.acquire(wait)));
    }

    @Override
    public Optional<Hold> tryAcquire() {
        return traced(trace -> answered(trace, lock.tryAcquire()));
    }

    @Override
    public Optional<Hold> tryAcquire(Duration wait) throws InterruptedException {
        return traced(trace -> answered(trace, lock.tryAcquire(wait)));
    }

    @Override
    public CompletableFuture<Hold> acquireAsync(Duration wait) {
        return traced(trace -> relay(trace, lock.acquireAsync(wait), Spans.Trace::acquired, Hold::closeAsync));
    }

    @Override
    public CompletableFuture<Optional<Hold>> tryAcquireAsync(Duration wait) {
        return traced(trace -> relay(
                trace, lock.tryAcquireAsync(wait), ObservedLock::answered, late -> late.ifPresent(Hold::closeAsync)));
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T call(Duration wait, Body<T, E> body)
            throws E, InterruptedException {
        Spans.Trace trace = spans.startWait();
        try {
            return lock.<T, E>call(wait, hold -> {
                try (Hold observed = trace.acquired(hold)) {
                    return body.run(observed);
                }
            });
        } catch (Exception e) {
            trace.failed(e);
            throw e;
        }
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Duration wait, Function<? super Hold, ? extends CompletionStage<T>> body) {
        return traced(trace -> {
            CompletableFuture<Hold> granted = new CompletableFuture<>();
            CompletableFuture<T> result = lock.callAsync(wait, hold -> {
                granted.complete(hold);
                Hold observed = trace.acquired(hold);
                CompletionStage<T> work =
                        CompletableFuture.completedStage(observed).thenCompose(body);
                return work.whenComplete((value, failure) -> {
                    if (hold.isValid()) {
                        trace.end("released", null);
                    }
                });
            });
            result.whenComplete((value, failure) -> {
                if (failure != null && !granted.isDone()) {
                    trace.failed(failure);
                }
            });
            return result;
        });
    }

    @Override
    public DistributedLock maxHold(Duration age) {
        return new ObservedLock(lock.maxHold(age), spans);
    }

    @Override
    public DistributedLock label(String label) {
        return new ObservedLock(lock.label(label), spans);
    }

    @Override
    public Lock asLock() {
        return lock.asLock();
    }

    @Override
    public String toString() {
        return lock.toString();
    }

    private <T, E extends Exception> T traced(Step<T, E> step) throws E {
        Spans.Trace trace = spans.startWait();
        try {
            return step.run(trace);
        } catch (Exception e) {
            trace.failed(e);
            throw e;
        }
    }

    private static Optional<Hold> answered(Spans.Trace trace, Optional<Hold> answer) {
        if (answer.isEmpty()) {
            trace.end("busy", null);
        }
        return answer.map(trace::acquired);
    }

    /**
     * Keeps the contract of {@code source}: ending the result, or a future derived from it, withdraws the claim, and a
     * late grant is released.
     */
    private static <T> CompletableFuture<T> relay(
            Spans.Trace trace,
            CompletableFuture<T> source,
            BiFunction<Spans.Trace, T, T> observe,
            Consumer<T> release) {
        CompletableFuture<T> result = source.newIncompleteFuture();
        result.whenComplete((value, failure) -> source.cancel(false));
        source.whenComplete((value, failure) -> {
            if (failure != null) {
                trace.failed(failure);
                result.completeExceptionally(failure);
                return;
            }
            T observed = observe.apply(trace, value);
            if (!(result instanceof HoldFuture<T> own ? own.handOver(observed) : result.complete(observed))) {
                release.accept(observed);
            }
        });
        return result;
    }

    private interface Step<T, E extends Exception> {
        T run(Spans.Trace trace) throws E;
    }
}
