package dev.holdfast.redis;

import dev.holdfast.BackendInfo;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.Set;

/** Locks on a majority of independent Redis servers. {@link java.util.ServiceLoader} finds it. */
public final class RedLockBackend implements Backend {
    /** For the service loader. */
    public RedLockBackend() {}

    @Override
    public BackendInfo info() {
        return new BackendInfo("redlock", Set.of("redlock"), Consistency.QUORUM, Set.of(), Options.with());
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        return RedLockStore.open(config, listener);
    }
}
