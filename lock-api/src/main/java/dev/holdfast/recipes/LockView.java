package dev.holdfast.recipes;

import dev.holdfast.Hold;
import dev.holdfast.local.HoldOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A distributed lock as a JDK lock. The holds that it has no way to return wait on a stack of their thread's. */
final class LockView implements Lock {
    private static final ThreadLocal<ThreadHolds> HELD = ThreadLocal.withInitial(ThreadHolds::new);

    private final BaseLock lock;
    private final Object key;

    LockView(BaseLock lock) {
        this.lock = lock;
        this.key = List.of(lock.scheduler(), lock.identity());
    }

    @Override
    public void lock() {
        keep(checked().takeUninterruptibly(HoldOptions.FOREVER).orElseThrow());
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        keep(checked().acquire(Duration.ofNanos(HoldOptions.FOREVER)));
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
        HELD.get().checkInnermost(key);
        return lock;
    }

    private Hold keep(Hold hold) {
        HELD.get().push(key, hold, lock.scheduler(), lock.options().maxHoldNanos());
        return hold;
    }

    @Override
    public void unlock() {
        Hold hold = HELD.get().pop(key);
        if (hold == null) {
            throw new IllegalMonitorStateException("This thread did not take " + lock + " through asLock()");
        }
        hold.close();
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
