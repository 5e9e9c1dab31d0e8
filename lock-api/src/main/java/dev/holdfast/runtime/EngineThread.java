package dev.holdfast.runtime;

import java.util.Iterator;
import java.util.NavigableSet;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A client's one platform thread for short tasks and timers. Adding a task takes no lock, so a caller that is starved of
 * CPU cannot hold the thread up. The JDK's scheduled executor does take one, and a full heap can end its thread for good.
 */
final class EngineThread {
    private static final long OUT_OF_MEMORY_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private record Timer(long dueAt, long order, Runnable task) implements Comparable<Timer> {
        @Override
        public int compareTo(Timer other) {
            return dueAt == other.dueAt ? Long.compare(order, other.order) : Long.signum(dueAt - other.dueAt);
        }
    }

    private final NavigableSet<Timer> timers = new ConcurrentSkipListSet<>();
    private final AtomicLong lastOrder = new AtomicLong();
    private final Thread thread;
    private volatile boolean closed;

    EngineThread(ThreadFactory threads) {
        thread = threads.newThread(this::work);
        thread.start();
    }

    /** Running the result cancels the task. */
    Runnable schedule(long delayNanos, Runnable task) {
        Timer timer = add(delayNanos, task);
        if (closed) {
            timers.remove(timer);
        }
        return () -> timers.remove(timer);
    }

    void execute(Runnable task) {
        Timer timer = add(0, task);
        if (closed) {
            // The thread may have ended and dropped the timer, so its absence does not show that the task has run.
            timers.remove(timer);
            task.run();
        }
    }

    private Timer add(long delayNanos, Runnable task) {
        Timer timer = new Timer(System.nanoTime() + delayNanos, lastOrder.incrementAndGet(), task);
        timers.add(timer);
        if (delayNanos <= 0 || timers.lower(timer) == null) {
            LockSupport.unpark(thread);
        }
        return timer;
    }

    /** The thread ends once it has run what is due. */
    void close() {
        closed = true;
        LockSupport.unpark(thread);
    }

    private void work() {
        boolean working = true;
        while (working) {
            try {
                working = step();
            } catch (OutOfMemoryError e) {
                // A timer is removed only after it has run, so the next step tries it again.
                LockSupport.parkNanos(OUT_OF_MEMORY_PAUSE_NANOS);
            }
        }
        timers.clear();
    }

    private boolean step() {
        boolean last = closed;
        Iterator<Timer> earliest = timers.iterator();
        Timer next = earliest.hasNext() ? earliest.next() : null;
        long left = next == null ? Long.MAX_VALUE : next.dueAt() - System.nanoTime();
        if (next != null && left <= 0) {
            run(next.task());
            timers.remove(next);
            return true;
        }
        if (!last) {
            // An interrupt from the application would turn each park into a spin.
            Thread.interrupted();
            LockSupport.parkNanos(this, left);
        }
        return !last;
    }

    private static void run(Runnable task) {
        try {
            task.run();
        } catch (OutOfMemoryError e) {
            throw e;
        } catch (Throwable e) {
            Log.threw("A timer task", e);
        }
    }
}
