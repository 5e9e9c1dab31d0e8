package dev.holdfast.recipes;

import dev.holdfast.Hold;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.OpenHold;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** A distributed lock as a JDK lock. The holds that it has no way to return wait on a stack of their thread's. */
final class LockView implements Lock {
    /** Set only while the thread has such holds: a container's thread would otherwise keep this library loaded. */
    private static final ThreadLocal<@Nullable ThreadHolds> HELD = new ThreadLocal<>();

    /** Hashed once, so that keeping a hold and finding it again need less stack than taking it did. */
    private record Key(Object lock, int hash) {
        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Key key && lock.equals(key.lock);
        }
    }

    private final BaseLock lock;
    private final Key key;

    LockView(BaseLock lock) {
        this.lock = lock;
        Object identity = List.of(lock.scheduler(), lock.identity());
        this.key = new Key(identity, identity.hashCode());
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
        ThreadHolds held = HELD.get();
        if (held != null) {
            held.checkInnermost(key);
        }
        return lock;
    }

    private Hold keep(Hold hold) {
        ThreadHolds held = Objects.requireNonNullElseGet(HELD.get(), ThreadHolds::new);
        HELD.set(held);
        held.push(key, (OpenHold) hold);
        return hold;
    }

    @Override
    public void unlock() {
        ThreadHolds held = HELD.get();
        Hold hold = held == null ? null : held.pop(key);
        if (held == null || held.isEmpty()) {
            HELD.remove();
        }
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
