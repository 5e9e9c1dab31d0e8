package dev.holdfast.redis;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.EnumSet;
import java.util.Set;
import org.redisson.api.RedissonClient;

/** Locks on a Redis primary: alone, under Sentinel, or in a Cluster. {@link java.util.ServiceLoader} finds it. */
public final class RedisBackend implements Backend {
    /** For the service loader. */
    public RedisBackend() {}

    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "redis",
                Set.of("redis", "rediss", "redis-sentinel", "redis-cluster"),
                Consistency.BEST_EFFORT,
                EnumSet.of(Capability.FAIR, Capability.SEMAPHORE),
                Options.with("layout", "address-map", "sentinel-username", "sentinel-password"));
    }

    @Override
    public boolean accepts(Object connection) {
        return connection instanceof RedissonClient;
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        return RedisStore.open(config, listener);
    }
}
