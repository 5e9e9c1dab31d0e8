package dev.holdfast.zookeeper;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.Set;
import org.apache.curator.framework.CuratorFramework;

/** Serves {@code zookeeper://} URLs, and the application's own started {@code CuratorFramework}. */
public final class ZooKeeperBackend implements Backend {
    private static final BackendInfo INFO = new BackendInfo(
            "zookeeper",
            Set.of("zookeeper"),
            Consistency.CONSENSUS,
            Set.of(Capability.FAIR, Capability.SEMAPHORE),
            Set.of("layout", Tls.ENABLED, Tls.AUTHORITY, Tls.KEY_STORE, Tls.KEY_STORE_PASSWORD));

    /** For {@link java.util.ServiceLoader}. */
    public ZooKeeperBackend() {}

    @Override
    public BackendInfo info() {
        return INFO;
    }

    @Override
    public boolean accepts(Object connection) {
        return connection instanceof CuratorFramework;
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        return ZooKeeperStore.open(config, listener);
    }
}
