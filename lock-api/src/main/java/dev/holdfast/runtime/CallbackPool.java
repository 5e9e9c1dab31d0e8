package dev.holdfast.runtime;

import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TransferQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The threads that may block or run user code. The pool is small while callbacks are quick, so that a burst of them
 * costs no threads, and it grows when they block, so that one user's callback cannot hold up another's.
 *
 * <p>Callers only add to a lock-free queue. The engine thread alone starts threads.
 */
final class CallbackPool {
    private static final int USUAL_THREADS = 2;
    private static final int MOST_THREADS = 4_096;
    private static final int MOST_THREADS_FOR_CLOSING = 64;
    private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private static final long NO_EARLIER_LOOK = Long.MIN_VALUE / 2;

    private final TransferQueue<Runnable> queue = new LinkedTransferQueue<>();
    private final AtomicBoolean watching = new AtomicBoolean();
    private final EngineThread engine;
    private final ThreadPoolExecutor pool;
    private volatile boolean closed;

    @SuppressWarnings("ErroneousThreadPoolConstructorChecker") // resize() raises the core size up to the maximum.
    CallbackPool(EngineThread engine, ThreadFactory threads) {
        this.engine = engine;
        this.pool = new ThreadPoolExecutor(USUAL_THREADS, MOST_THREADS, 5, TimeUnit.SECONDS, queue, threads);
        pool.allowCoreThreadTimeOut(true);
    }

    void execute(Runnable callback) {
        Runnable task = () -> Log.guarded("A callback", callback);
        if (queue.tryTransfer(task)) {
            return;
        }
        queue.add(task);
        if (!closed) {
            watch();
        } else if (queue.remove(task)) {
            // A hold can be closed, or asked for its loss callback, after its client has ended.
            pool.getThreadFactory().newThread(task).start();
        }
    }

    private void watch() {
        if (!watching.get() && watching.compareAndSet(false, true)) {
            try {
                engine.execute(() -> resize(NO_EARLIER_LOOK));
            } catch (Error e) {
                watching.set(false);
                throw e;
            }
        }
    }

    /** Looks at the pool every few milliseconds while callbacks are queued. */
    private void resize(long completedBefore) {
        if (closed) {
            return;
        }
        long completed = pool.getCompletedTaskCount();
        int threads = pool.getPoolSize();
        if (queue.isEmpty()) {
            setThreads(USUAL_THREADS);
            watching.set(false);
            if (!queue.isEmpty()) {
                watch();
            }
            return;
        }
        boolean stalled = pool.getActiveCount() == threads && completed - completedBefore < threads;
        setThreads(stalled ? threads + Math.clamp(queue.size(), 1, threads) : USUAL_THREADS);
        engine.schedule(STALL_NANOS, () -> resize(completed));
    }

    private void setThreads(int wanted) {
        try {
            int count = Math.clamp(wanted, USUAL_THREADS, MOST_THREADS);
            if (count != pool.getCorePoolSize()) {
                pool.setCorePoolSize(count);
            }
            if (!queue.isEmpty()) {
                pool.prestartAllCoreThreads();
            }
        } catch (OutOfMemoryError noThread) {
            // The next look tries again. Until then the engine thread has its own work to do.
        }
    }

    void close() {
        closed = true;
        engine.execute(() -> {
            // Nothing watches for a stall from now on, so what is queued gets threads at once.
            setThreads(pool.getPoolSize() + Math.min(MOST_THREADS_FOR_CLOSING, queue.size()));
            pool.shutdown();
        });
    }
}
