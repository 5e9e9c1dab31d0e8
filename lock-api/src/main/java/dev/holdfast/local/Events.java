package dev.holdfast.local;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockEvent;
import dev.holdfast.config.UseCase;
import dev.holdfast.runtime.Log;
import dev.holdfast.runtime.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/** Carries events to listeners, a bundle at a time, so that a listener costs a lock operation one queue insert. */
public final class Events {
    private static final int BACKLOG = 65_536;
    private static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final Scheduler scheduler;
    private final List<Feed> feeds = new CopyOnWriteArrayList<>();

    public Events(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    public void add(Consumer<? super LockEvent> listener) {
        feeds.add(new Feed(requireNonNull(listener, "listener")));
    }

    boolean isWanted() {
        return !feeds.isEmpty();
    }

    public void emit(UseCase useCase, LockEvent.Type type, String kind, String name, long nanos) {
        LockEvent event =
                new LockEvent(type, useCase.name(), useCase.store().info().name(), kind, name, Duration.ofNanos(nanos));
        for (Feed feed : feeds) {
            feed.add(event);
        }
    }

    /** Starts delivering what is queued, since the timer is about to stop. */
    public void flush() {
        feeds.forEach(feed -> scheduler.callback(feed::drain));
    }

    private final class Feed {
        private final Consumer<? super LockEvent> listener;
        private final BlockingQueue<LockEvent> queue = new LinkedBlockingQueue<>(BACKLOG);
        private final AtomicBoolean due = new AtomicBoolean();
        private final ReentrantLock delivering = new ReentrantLock();
        private boolean hasThrown;

        Feed(Consumer<? super LockEvent> listener) {
            this.listener = listener;
        }

        void add(LockEvent event) {
            if (queue.offer(event)) {
                drainLater();
            }
        }

        private void drainLater() {
            if (!due.get() && due.compareAndSet(false, true)) {
                try {
                    scheduler.schedule(DELAY_NANOS, () -> scheduler.callback(this::drain));
                } catch (Error outOfMemory) {
                    due.set(false);
                    throw outOfMemory;
                }
            }
        }

        void drain() {
            delivering.lock();
            try {
                for (LockEvent event = queue.poll(); event != null; event = queue.poll()) {
                    deliver(event);
                }
            } finally {
                delivering.unlock();
                due.set(false);
            }
            if (!queue.isEmpty()) {
                drainLater();
            }
        }

        private void deliver(LockEvent event) {
            try {
                listener.accept(event);
            } catch (RuntimeException e) {
                if (!hasThrown) {
                    Log.warn("A lock listener threw " + e + ". It stays registered; later failures are not logged.");
                }
                hasThrown = true;
            }
        }
    }
}
