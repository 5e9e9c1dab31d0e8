package dev.holdfast.runtime;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the tasks that change one client's state, one at a time and in order. No task blocks or runs user code.
 *
 * <p>The application's threads only {@link #submit} tasks, to a lock-free queue, and the engine thread runs them. So a
 * caller that is starved, out of stack or out of memory cannot stop renewal or leave the state half changed. A store's I/O
 * thread that brings an answer may {@link #run} the loop itself if it is idle, which saves a thread switch. No thread
 * ever waits to enter.
 *
 * <p>A task that throws may leave the state half changed. The {@link #onFailure recovery} then runs before any other task.
 */
public final class EngineLoop {
    /** After this many tasks, the thread goes back to its timers or its I/O, and the engine thread continues. */
    private static final int MOST_TASKS_AT_ONCE = 1_024;

    /** About what it takes a parked caller to wake and make its next call. */
    private static final long AWAKE_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private final Scheduler scheduler;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable Thread> runner = new AtomicReference<>();
    private final AtomicBoolean wakeUpSent = new AtomicBoolean();
    private final AtomicBoolean timerSet = new AtomicBoolean();
    private final Runnable drain = this::drain;
    private volatile Runnable recovery = () -> {};

    // These belong to the thread that runs the loop.
    private @Nullable Throwable failure;
    private boolean expectsCaller;
    private boolean callersAreQuick;
    private boolean measuring;
    private long expectedSince;

    /** A loop on this scheduler's engine thread. */
    public EngineLoop(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** The clock and threads under this loop. */
    public Scheduler scheduler() {
        return scheduler;
    }

    /** The monotonic clock. */
    public long now() {
        return scheduler.nanoTime();
    }

    /** Sets what discards the state after a task has thrown. If it throws too, it is tried again. */
    public void onFailure(Runnable discardState) {
        recovery = discardState;
    }

    /** Whether the calling thread is running one of the loop's tasks. */
    public boolean isCurrent() {
        return runner.get() == Thread.currentThread();
    }

    /** Queues a task. Any thread may call this, and so may a task. */
    public void submit(Runnable task) {
        tasks.add(task);
        if (runner.get() == null) {
            wakeUp();
        }
    }

    /** As {@link #submit}, for a task that can wait a moment, and that more of its kind are likely to follow. */
    public void submitSoon(Runnable task) {
        tasks.add(task);
        if (!timerSet.get() && timerSet.compareAndSet(false, true)) {
            scheduler.schedule(AWAKE_NANOS, drain);
        }
    }

    /** Queues a task, and runs the loop here if it is idle. It is for the engine thread and a store's threads alone. */
    public void run(Runnable task) {
        tasks.add(task);
        drain();
    }

    /** Runs a task in the loop, and blocks for its result. That takes no I/O. */
    public <T extends @Nullable Object> T call(Supplier<T> task) {
        if (isCurrent()) {
            return task.get();
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        submit(() -> {
            try {
                result.complete(task.get());
            } catch (Throwable e) {
                result.completeExceptionally(e);
                throw e;
            }
        });
        scheduler.await(result, Long.MAX_VALUE / 4);
        return Futures.<T>result(result);
    }

    /** Runs a task in the loop after a delay. Running the result cancels it, unless it is already due. */
    public Runnable schedule(long delayNanos, Runnable task) {
        return scheduler.schedule(delayNanos, () -> run(task));
    }

    /** Runs a task in the loop again and again, while {@code wanted} is true. No failure ends that. */
    public void repeat(long periodNanos, BooleanSupplier wanted, Runnable task) {
        Runnable ifWanted = () -> {
            if (wanted.getAsBoolean()) {
                task.run();
            }
        };
        scheduler.schedule(periodNanos, () -> {
            if (wanted.getAsBoolean()) {
                run(ifWanted);
                repeat(periodNanos, wanted, task);
            }
        });
    }

    /**
     * Says whether the loop has just woken a caller and has no request to send. If callers have lately come straight back,
     * the thread then stays in the loop for a moment, because waking the engine thread costs as much as a round trip on a
     * fast network.
     */
    public void expectCaller(boolean expected) {
        expectsCaller = expected;
    }

    /**
     * Runs a step when a future that only the loop's tasks complete is done. The future would swallow what the step
     * throws, so this passes that to the recovery.
     */
    public void after(CompletableFuture<?> future, Runnable step) {
        var _ = future.whenComplete((_, _) -> {
            try {
                step.run();
            } catch (Throwable e) {
                failure = e;
            }
        });
    }

    /** Logs from a callback thread, because a log handler may block. */
    public void warn(String message) {
        scheduler.callback(() -> Log.warn(message));
    }

    /** As {@link #warn}, for good news. */
    public void info(String message) {
        scheduler.callback(() -> Log.info(message));
    }

    private void wakeUp() {
        if (!wakeUpSent.getAndSet(true)) {
            scheduler.execute(drain);
        }
    }

    private void drain() {
        wakeUpSent.set(false);
        timerSet.set(false);
        if (!runner.compareAndSet(null, Thread.currentThread())) {
            return;
        }
        boolean healthy;
        try {
            healthy = runTasks();
        } finally {
            runner.set(null);
        }
        if (healthy && !tasks.isEmpty()) {
            wakeUp();
        }
    }

    /** False if the recovery has failed. The next tick tries it again. */
    private boolean runTasks() {
        for (int i = 0; i < MOST_TASKS_AT_ONCE || failure != null; i++) {
            if (failure != null && !recover(failure)) {
                return false;
            }
            Runnable task = nextTask();
            if (task == null) {
                break;
            }
            try {
                task.run();
            } catch (Throwable e) {
                failure = e;
            }
        }
        return true;
    }

    private @Nullable Runnable nextTask() {
        if (expectsCaller && tasks.isEmpty()) {
            expectsCaller = false;
            expectedSince = now();
            if (callersAreQuick) {
                scheduler.spinUntil(() -> !tasks.isEmpty(), AWAKE_NANOS);
            }
            measuring = true;
        }
        Runnable task = tasks.poll();
        if (measuring && task != null) {
            measuring = false;
            callersAreQuick = now() - expectedSince < AWAKE_NANOS;
        }
        return task;
    }

    private boolean recover(Throwable cause) {
        try {
            recovery.run();
            scheduler.callback(
                    () -> Log.threw("The lock client loses its holds and connects again, because a step", cause));
            failure = null;
            return true;
        } catch (Throwable again) {
            return false;
        }
    }
}
