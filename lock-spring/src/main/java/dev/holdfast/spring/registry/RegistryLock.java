package dev.holdfast.spring.registry;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.integration.support.locks.DistributedLock;

/**
 * A registry's lock. It is a value: what a thread holds is kept with that thread, so equal locks are interchangeable.
 * A null time to live means none.
 */
public final class RegistryLock implements DistributedLock {
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();
    private static final ThreadLocal<Map<RegistryLock, RegistryHold>> HELD = ThreadLocal.withInitial(HashMap::new);

    /** A thread remembers its expired locks so that a late unlock can say what happened, but not without bound. */
    private static final int FORGET_EXPIRED_EVERY = 1_000;

    private final LockClient client;
    private final String name;
    private final BooleanSupplier renewsAll;

    public RegistryLock(LockClient client, String name, BooleanSupplier renewsAll) {
        this.client = client;
        this.name = name;
        this.renewsAll = renewsAll;
    }

    @Override
    public void lock() {
        takeUninterruptibly(FOREVER, null);
    }

    @Override
    public void lock(Duration ttl) {
        takeUninterruptibly(FOREVER, effective(ttl));
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        take(FOREVER, null);
    }

    @Override
    public boolean tryLock() {
        return takeUninterruptibly(Duration.ZERO, null);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        return take(Duration.ofNanos(Math.max(0, unit.toNanos(time))), null);
    }

    @Override
    public boolean tryLock(Duration wait, Duration ttl) throws InterruptedException {
        return take(wait.isNegative() ? Duration.ZERO : wait, effective(ttl));
    }

    private @Nullable Duration effective(@Nullable Duration ttl) {
        if (ttl != null && !ttl.isPositive()) {
            throw new IllegalArgumentException("A time to live must be longer than zero, but is " + ttl);
        }
        return renewsAll.getAsBoolean() ? null : ttl;
    }

    private boolean takeUninterruptibly(Duration wait, @Nullable Duration ttl) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return take(wait, ttl);
                } catch (InterruptedException _) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean take(Duration wait, @Nullable Duration ttl) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        Map<RegistryLock, RegistryHold> held = HELD.get();
        try {
            RegistryHold own = held.get(this);
            if (own != null && own.reenter(ttl)) {
                return true;
            }
            Optional<Hold> granted = ttl == null ? client.lock(name).tryAcquire(wait) : acquireUnowned(wait);
            if (granted.isEmpty()) {
                return false;
            }
            held.put(this, new RegistryHold(granted.get(), ttl));
            if (held.size() % FORGET_EXPIRED_EVERY == 0) {
                held.values().removeIf(RegistryHold::hasExpired);
            }
            return true;
        } catch (LockException e) {
            throw new CannotAcquireLockException(String.valueOf(e.getMessage()), e);
        }
    }

    /** Waits for a hold that belongs to no thread, since another thread will close it when its time is up. */
    private Optional<Hold> acquireUnowned(Duration wait) throws InterruptedException {
        CompletableFuture<Optional<Hold>> attempt = client.lock(name).tryAcquireAsync(wait);
        try {
            return attempt.get();
        } catch (InterruptedException e) {
            if (!attempt.cancel(false)) {
                var _ = attempt.thenAccept(granted -> granted.ifPresent(Hold::close));
            }
            throw e;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e.getCause());
        }
    }

    public void renew(@Nullable Duration ttl) {
        try {
            own().renew(effective(ttl));
        } catch (LockLostException e) {
            throw new IllegalStateException("Cannot renew the lock. " + e.getMessage(), e);
        }
    }

    @Override
    public void unlock() {
        RegistryHold own = own();
        if (own.leave()) {
            HELD.get().remove(this);
            try {
                own.close();
            } catch (LockLostException e) {
                throw new ConcurrentModificationException(e.getMessage(), e);
            }
        }
    }

    private RegistryHold own() {
        RegistryHold own = HELD.get().get(this);
        if (own == null) {
            throw new IllegalMonitorStateException("This thread does not hold " + this);
        }
        return own;
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A distributed lock has no conditions");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RegistryLock lock && client.equals(lock.client) && name.equals(lock.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return "lock " + Name.quote(name);
    }
}
