package dev.holdfast.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeoutException;

/**
 * Timeouts on a thread that ends when it is idle. Their dependents call gRPC, which leaves Netty's thread-locals behind. On
 * the JDK's own timer thread, those would keep a web application's class loader alive.
 */
final class Timers {
    private static final ScheduledThreadPoolExecutor THREAD = new ScheduledThreadPoolExecutor(
            1,
            Thread.ofPlatform()
                    .name("holdfast-etcd-timer")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .factory());

    static {
        THREAD.setRemoveOnCancelPolicy(true);
        THREAD.setKeepAliveTime(1, SECONDS);
        THREAD.allowCoreThreadTimeOut(true);
    }

    private Timers() {}

    static void execute(Runnable task) {
        THREAD.execute(task);
    }

    static <T> CompletableFuture<T> orTimeout(CompletableFuture<T> future, long nanos) {
        return unlessDone(future, nanos, () -> future.completeExceptionally(new TimeoutException()));
    }

    static <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, T value, long nanos) {
        return unlessDone(future, nanos, () -> future.complete(value));
    }

    private static <T> CompletableFuture<T> unlessDone(CompletableFuture<T> future, long nanos, Runnable task) {
        if (!future.isDone()) {
            Future<?> timer = THREAD.schedule(task, nanos, NANOSECONDS);
            var _ = future.whenComplete((value, failure) -> timer.cancel(false));
        }
        return future;
    }
}
