package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import dev.holdfast.spring.jpa.ThreadSessions;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Locks around a method that returns a future, until that future ends. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its outcome on to the future that is returned.
final class StageCall {
    private StageCall() {}

    static CompletableFuture<?> run(RunningCalls calls, GuardedMethod method, MethodInvocation invocation) {
        TransactionHolds transaction = ThreadTransaction.current();
        AsyncCall call;
        try {
            call = new AsyncCall(calls, method, invocation, transaction, HoldStack.isPresent());
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        result.whenComplete((value, failure) -> call.cancel());
        CompletableFuture<@Nullable Hold> taken = call.take();
        // The body needs this thread if it has the caller's transaction or entities, or is the one that @Async chose.
        if (transaction != null || method.async() || ThreadSessions.haveEntities()) {
            call.await(taken);
        }
        taken.thenCompose(hold -> work(call, hold))
                .whenComplete((value, failure) -> call.end(failure).whenComplete((released, outcome) -> {
                    if (outcome == null) {
                        result.complete(value);
                    } else {
                        result.completeExceptionally(outcome);
                    }
                }));
        return result;
    }

    private static CompletionStage<@Nullable Object> work(AsyncCall call, @Nullable Hold hold) {
        try {
            Object returned = hold == null ? call.method.skipped() : call.proceed(hold);
            if (returned instanceof CompletionStage<?> stage) {
                return stage.<@Nullable Object>thenApply(call.method::finished);
            }
            return CompletableFuture.<@Nullable Object>completedFuture(
                    call.method.finished(returned instanceof Future<?> future ? future.get() : returned));
        } catch (ExecutionException e) {
            return CompletableFuture.failedFuture(e.getCause() == null ? e : e.getCause());
        } catch (Throwable e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
