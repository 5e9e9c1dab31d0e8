package dev.holdfast.etcd;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import io.etcd.jetcd.Client;
import java.util.Set;

/** Serves {@code etcd://} URLs and the application's own jetcd {@link Client}. */
public final class EtcdBackend implements Backend {
    /** For {@link java.util.ServiceLoader}. */
    public EtcdBackend() {}

    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "etcd",
                Set.of("etcd"),
                Consistency.CONSENSUS,
                Set.of(Capability.FAIR, Capability.SEMAPHORE),
                Set.of("layout", "max-txn-ops", "tls", "tls-ca", "tls-cert", "tls-key"));
    }

    @Override
    public boolean accepts(Object connection) {
        return connection instanceof Client;
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        return EtcdStore.open(config, listener);
    }
}
