package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A call whose work ends when the method returns. Its hold belongs to the thread, so it re-enters. */
final class BlockingCall extends Call implements AutoCloseable {
    // Both are guarded by this, so that a shutdown's interrupt never reaches the body.
    private @Nullable Thread waiter = Thread.currentThread();
    private @Nullable RuntimeException interruptedFor;

    private BlockingCall(RunningCalls calls, GuardedMethod method, MethodInvocation invocation) {
        super(calls, method, invocation.getArguments(), ThreadTransaction.current(), HoldStack.isPresent());
    }

    static @Nullable Object run(RunningCalls calls, GuardedMethod method, MethodInvocation invocation)
            throws Throwable {
        BlockingCall call = new BlockingCall(calls, method, invocation);
        try (call) {
            Hold hold = call.take();
            if (hold == null) {
                return method.skipped();
            }
            HoldStack.ensureNotReplacedBy(hold);
            call.prepare(hold, invocation.getArguments());
            return method.finished(HoldStack.with(call, hold, invocation::proceed));
        } catch (LockLostException loss) {
            throw call.reported(loss);
        }
    }

    private @Nullable Hold take() throws InterruptedException {
        Duration wait = enter();
        try {
            if (inherit()) {
                ensureValid();
            } else {
                hold = target.take(wait);
            }
            return hold;
        } catch (InterruptedException e) {
            RuntimeException shutdown = stopWaiting();
            if (shutdown != null) {
                throw shutdown;
            }
            if (ReflectionUtils.declaresException(method.method(), InterruptedException.class)) {
                throw e;
            }
            throw interrupted(method, e);
        } finally {
            stopWaiting();
        }
    }

    /** Restores the thread's interrupt flag, and returns what a method that cannot throw {@code cause} throws. */
    static CancellationException interrupted(GuardedMethod method, InterruptedException cause) {
        Thread.currentThread().interrupt();
        CancellationException failure = new CancellationException(
                GuardedMethod.describe(method.method()) + " was interrupted while it waited for its lock");
        failure.initCause(cause);
        return failure;
    }

    @Override
    synchronized void failWait(RuntimeException reason) {
        if (waiter != null) {
            interruptedFor = reason;
            waiter.interrupt();
        }
    }

    private synchronized @Nullable RuntimeException stopWaiting() {
        if (waiter != null && interruptedFor != null) {
            Thread.interrupted();
        }
        waiter = null;
        return interruptedFor;
    }

    @Override
    public void close() {
        if (hold != null && leaveToTransaction()) {
            ensureValid();
        } else {
            release();
        }
    }
}
