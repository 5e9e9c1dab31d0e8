package dev.holdfast.etcd;

import dev.holdfast.testbed.BareConnection;
import io.etcd.jetcd.Client;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** An etcd store with no engine above it. */
final class BareStore extends BareConnection {
    BareStore(String address, String namespace) {
        this("endpoints", List.of(address), namespace);
    }

    BareStore(Client borrowed, String namespace) {
        this("connection", borrowed, namespace);
    }

    private BareStore(String way, Object server, String namespace) {
        super(
                new EtcdBackend(),
                Map.ofEntries(
                        Map.entry(way, server),
                        Map.entry("toString", "etcd"),
                        Map.entry("namespace", namespace),
                        Map.entry("lease", Duration.ofSeconds(60)),
                        Map.entry("timeout", Duration.ofSeconds(3))));
    }
}
