package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** A call whose work ends after the method returns. Its hold belongs to no thread. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its outcome on to a future that is returned.
final class AsyncCall extends Call {
    private final ProxyMethodInvocation invocation;
    private final CompletableFuture<Void> withdrawn = new CompletableFuture<>();

    AsyncCall(
            RunningCalls calls,
            GuardedMethod method,
            MethodInvocation invocation,
            @Nullable TransactionHolds transaction,
            boolean nested) {
        super(calls, method, invocation.getArguments(), transaction, nested);
        this.invocation = (ProxyMethodInvocation) invocation;
    }

    /** Starts the wait, which gives null if the body is skipped. Whatever it gives, {@link #end} must follow it. */
    CompletableFuture<@Nullable Hold> take() {
        Duration wait = enter();
        CompletableFuture<@Nullable Hold> taken = new CompletableFuture<>();
        try {
            if (inherit()) {
                ensureValid();
                taken.complete(hold);
                return taken;
            }
            CompletableFuture<? extends @Nullable Hold> claim = target.takeAsync(wait);
            withdrawn.whenComplete((never, reason) -> claim.completeExceptionally(reason));
            claim.whenComplete((granted, failure) -> {
                hold = granted;
                if (failure == null || target.isSkip(failure)) {
                    taken.complete(granted);
                } else {
                    taken.completeExceptionally(failure);
                }
            });
        } catch (RuntimeException e) {
            taken.completeExceptionally(e);
        }
        return taken;
    }

    /** Blocks until the wait is over, so that the body can run on this thread. */
    void await(CompletableFuture<?> taken) {
        CountDownLatch done = new CountDownLatch(1);
        taken.whenComplete((granted, failure) -> done.countDown());
        try {
            done.await();
        } catch (InterruptedException e) {
            failWait(BlockingCall.interrupted(method, e));
            taken.handle((granted, failure) -> true).join();
        }
    }

    @Override
    void failWait(RuntimeException reason) {
        withdrawn.completeExceptionally(reason);
    }

    /** Withdraws the claim if it still waits. Work that has started keeps its lock. */
    void cancel() {
        if (hold == null) {
            failWait(new CancellationException());
        }
    }

    /** Calls the method, perhaps not for the first time, and perhaps on another thread than the caller's. */
    @Nullable
    Object proceed(Hold granted) throws Throwable {
        prepare(granted, invocation.getArguments());
        MethodInvocation fresh = invocation.invocableClone();
        // AspectJ advice further in finds the invocation through a thread-local, which this sets.
        return HoldStack.with(this, granted, () -> ExposeInvocationInterceptor.INSTANCE.invoke(fresh));
    }

    /** Releases once the work has ended. It fails with the work's own failure, or else with the loss of the hold. */
    CompletableFuture<Void> end(@Nullable Throwable workFailure) {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        releaseOrLeave().whenComplete((released, loss) -> {
            Throwable failure = workFailure == null ? null : causeOf(workFailure);
            if (failure == null && loss == null) {
                ended.complete(null);
                return;
            }
            if (failure != null && loss != null && !failure.equals(causeOf(loss))) {
                failure.addSuppressed(causeOf(loss));
            }
            Throwable outcome = failure != null ? failure : causeOf(loss);
            ended.completeExceptionally(outcome instanceof LockLostException lost ? reported(lost) : outcome);
        });
        return ended;
    }

    private CompletableFuture<Void> releaseOrLeave() {
        return hold != null && leaveToTransaction()
                ? CompletableFuture.runAsync(this::ensureValid, Runnable::run)
                : releaseAsync();
    }

    static Throwable causeOf(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
