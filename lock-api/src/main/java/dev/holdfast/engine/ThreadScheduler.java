package dev.holdfast.engine;

import java.security.SecureRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One timer thread, and a pool for callbacks. The pool is small while callbacks are quick, so that a burst of them
 * costs no threads, and it grows when they block, so that one user's callback cannot hold up another's.
 */
final class ThreadScheduler implements Scheduler {
    private static final int USUAL_THREADS = 2;
    private static final int MOST_THREADS = 4_096;
    private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final SecureRandom random = new SecureRandom();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("holdfast-timer"));

    @SuppressWarnings("ErroneousThreadPoolConstructorChecker") // resize() raises the core size up to the maximum.
    private final ThreadPoolExecutor pool = new ThreadPoolExecutor(
            USUAL_THREADS,
            MOST_THREADS,
            5,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            daemons("holdfast-callback"));

    private final AtomicBoolean watching = new AtomicBoolean();

    ThreadScheduler() {
        timer.setRemoveOnCancelPolicy(true);
        timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(true);
        // A hold can be closed, or asked for its loss callback, after its client has ended.
        pool.setRejectedExecutionHandler(
                (task, executor) -> executor.getThreadFactory().newThread(task).start());
    }

    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        Future<?> scheduled = timer.schedule(() -> Log.guarded("A timer task", task), delayNanos, TimeUnit.NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    @Override
    public void callback(Runnable task) {
        pool.execute(() -> Log.guarded("A callback", task));
        watch();
    }

    private void watch() {
        if (!watching.get() && !pool.getQueue().isEmpty() && watching.compareAndSet(false, true)) {
            long completed = pool.getCompletedTaskCount();
            schedule(STALL_NANOS, () -> resize(completed));
        }
    }

    private void resize(long completedBefore) {
        int threads = pool.getPoolSize();
        int queued = pool.getQueue().size();
        boolean stalled = pool.getActiveCount() == threads && pool.getCompletedTaskCount() - completedBefore < threads;
        if (queued > 0 && stalled) {
            pool.setCorePoolSize(Math.min(MOST_THREADS, threads + Math.max(1, Math.min(threads, queued))));
        } else if (pool.getCorePoolSize() > USUAL_THREADS) {
            pool.setCorePoolSize(USUAL_THREADS);
        }
        watching.set(false);
        watch();
    }

    @Override
    public boolean await(CompletableFuture<?> future, long nanos) {
        long deadline = System.nanoTime() + nanos;
        boolean interrupted = false;
        while (!future.isDone() && deadline - System.nanoTime() > 0) {
            try {
                future.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (ExecutionException | CancellationException | TimeoutException e) {
                break;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return future.isDone();
    }

    @Override
    public long random() {
        return random.nextLong();
    }

    @Override
    public void close() {
        timer.shutdownNow();
        // Nothing watches for a stall from now on, so what is queued gets threads at once.
        pool.setCorePoolSize(Math.min(
                MOST_THREADS, pool.getPoolSize() + Math.min(64, pool.getQueue().size())));
        pool.shutdown();
    }
}
