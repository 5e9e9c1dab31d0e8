package dev.holdfast.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one mutex around a use case's state. Code inside it only changes memory; whatever calls a store, wakes a thread or
 * completes a future is put off with {@link #later} until the mutex is free.
 *
 * <p>A store may answer on the calling thread, and an answer may send the next request. So effects that arise while a
 * thread is already running effects join its queue, and the stack stays shallow.
 */
final class Guard {
    private static final ThreadLocal<ArrayDeque<Runnable>> RUNNING = ThreadLocal.withInitial(ArrayDeque::new);

    private final ReentrantLock mutex = new ReentrantLock();
    private final List<Runnable> effects = new ArrayList<>();

    void run(Runnable change) {
        mutex.lock();
        try {
            change.run();
        } finally {
            leave();
        }
    }

    <T extends @Nullable Object> T get(Supplier<T> change) {
        mutex.lock();
        try {
            return change.get();
        } finally {
            leave();
        }
    }

    /** Call it inside the guard. */
    void later(Runnable effect) {
        effects.add(effect);
    }

    private void leave() {
        if (effects.isEmpty() || mutex.getHoldCount() > 1) {
            mutex.unlock();
            return;
        }
        ArrayDeque<Runnable> queue = RUNNING.get();
        boolean outermost = queue.isEmpty();
        for (int i = 0; i < effects.size(); i++) {
            queue.add(effects.get(i));
        }
        effects.clear();
        mutex.unlock();
        // An effect stays at the head while it runs, which is how a nested call knows that it is nested.
        while (outermost && !queue.isEmpty()) {
            Log.guarded("The engine", queue.element());
            queue.remove();
        }
    }
}
