package dev.holdfast.engine;

import dev.holdfast.Hold;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A distributed lock as a JDK lock. The holds that it has no way to return wait on a stack of their thread's. */
final class LockView implements Lock {
    private static final ThreadLocal<Map<Object, Deque<Hold>>> HELD = ThreadLocal.withInitial(HashMap::new);

    private final BaseLock lock;
    private final Object key;

    LockView(BaseLock lock) {
        this.lock = lock;
        this.key = List.of(lock.client, lock.identity());
    }

    @Override
    public void lock() {
        keep(checked().takeUninterruptibly(HoldTerms.FOREVER).orElseThrow());
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        keep(checked().acquire(Duration.ofNanos(HoldTerms.FOREVER)));
    }

    @Override
    public boolean tryLock() {
        return checked().tryAcquire().map(this::keep).isPresent();
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        Duration wait = Duration.ofNanos(Math.max(0, unit.toNanos(time)));
        return checked().tryAcquire(wait).map(this::keep).isPresent();
    }

    /** Callers re-enter to learn whether they still have the lock. So this reads the clock, whatever the kind of lock. */
    private BaseLock checked() {
        Deque<Hold> stack = HELD.get().get(key);
        if (stack != null) {
            stack.element().ensureValid();
        }
        return lock;
    }

    private Deque<Hold> keep(Hold hold) {
        Deque<Hold> stack = HELD.get().computeIfAbsent(key, k -> new ArrayDeque<>(1));
        stack.push(hold);
        return stack;
    }

    @Override
    public void unlock() {
        Deque<Hold> stack = HELD.get().get(key);
        if (stack == null) {
            throw new IllegalMonitorStateException("This thread did not take " + lock + " through asLock()");
        }
        if (stack.size() == 1) {
            HELD.get().remove(key);
        }
        stack.pop().close();
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A distributed lock has no conditions");
    }

    @Override
    public String toString() {
        return lock.toString();
    }
}
