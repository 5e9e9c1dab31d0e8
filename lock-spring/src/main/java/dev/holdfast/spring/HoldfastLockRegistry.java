package dev.holdfast.spring;

import dev.holdfast.LockClient;
import dev.holdfast.spring.registry.RegistryLock;
import dev.holdfast.spring.registry.RegistryNames;
import java.time.Duration;
import org.springframework.integration.support.locks.DistributedLock;
import org.springframework.integration.support.locks.ExpirableLockRegistry;
import org.springframework.integration.support.locks.RenewableLockRegistry;
import org.springframework.scheduling.TaskScheduler;

/**
 * Stands in for Spring Integration's Redis and JDBC registries, and throws the exceptions that they throw. Its locks
 * are re-entrant. One that is taken without a time to live lasts until it is unlocked, or its thread or node dies.
 */
public final class HoldfastLockRegistry
        implements ExpirableLockRegistry<DistributedLock>, RenewableLockRegistry<DistributedLock> {
    private final LockClient client;
    private final RegistryNames names;
    private volatile boolean renewsAll;

    /** A registry in which a key's text is its lock's name. */
    public HoldfastLockRegistry(LockClient client) {
        this(client, "");
    }

    /** A registry whose names all start with {@code prefix}, which keeps registries apart and can select a use case. */
    public HoldfastLockRegistry(LockClient client, String prefix) {
        this.client = client;
        this.names = new RegistryNames(prefix);
    }

    /**
     * The lock of a key, which may be any string.
     *
     * @throws IllegalArgumentException for a null key, or an object whose text could differ between nodes
     */
    @Override
    public DistributedLock obtain(Object lockKey) {
        return lockOf(lockKey);
    }

    /** Checks that this thread still has the lock, and lifts its time to live. */
    @Override
    public void renewLock(Object lockKey) {
        lockOf(lockKey).renew(null);
    }

    /** Checks that this thread still has the lock. If it was taken with a time to live, that is now {@code ttl}. */
    @Override
    public void renewLock(Object lockKey, Duration ttl) {
        lockOf(lockKey).renew(ttl);
    }

    /** From now on, locks outlive their time to live. The client renews them, so the scheduler itself is not used. */
    @Override
    public void setRenewalTaskScheduler(TaskScheduler scheduler) {
        renewsAll = true;
    }

    /** Has nothing to do: the registry keeps no cache of locks. */
    @Override
    public void expireUnusedOlderThan(long age) {}

    private RegistryLock lockOf(Object key) {
        return new RegistryLock(client, names.of(key), () -> renewsAll);
    }
}
