package dev.holdfast.spring;

import dev.holdfast.LockClient;
import java.util.concurrent.locks.Lock;
import org.springframework.integration.support.locks.ExpirableLockRegistry;

/**
 * Spring Integration's {@code LockRegistry}, for its versions 6 and 7. Its locks are {@link
 * dev.holdfast.DistributedLock#asLock} views: re-entrant, and renewed for as long as they are held.
 */
public final class HoldfastLockRegistry implements ExpirableLockRegistry {
    private final LockClient client;
    private final String prefix;

    /** A registry in which a key's text is its lock's name. */
    public HoldfastLockRegistry(LockClient client) {
        this(client, "");
    }

    /** A registry whose names all start with {@code prefix}, which keeps registries apart and can select a use case. */
    public HoldfastLockRegistry(LockClient client, String prefix) {
        this.client = client;
        this.prefix = prefix;
    }

    /** Throws {@link IllegalArgumentException} for a null key, or one whose class has no {@code toString} of its own. */
    @Override
    public Lock obtain(Object lockKey) {
        return client.lock(prefix + NameText.of(lockKey)).asLock();
    }

    /** Has nothing to do: nothing is kept for a lock that is not in use. */
    @Override
    public void expireUnusedOlderThan(long age) {}
}
