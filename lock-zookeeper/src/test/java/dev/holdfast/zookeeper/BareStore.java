package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;

import dev.holdfast.testbed.BareConnection;
import java.util.List;
import java.util.Map;
import org.apache.curator.framework.CuratorFramework;

/** A ZooKeeper store with no engine above it. */
final class BareStore extends BareConnection {
    BareStore(String address, String namespace) {
        this("endpoints", List.of(address), namespace);
    }

    BareStore(CuratorFramework borrowed, String namespace) {
        this("connection", borrowed, namespace);
    }

    private BareStore(String way, Object server, String namespace) {
        super(
                new ZooKeeperBackend(),
                Map.of(way, server, "toString", "zookeeper", "namespace", namespace, "lease", LONG, "timeout", LONG));
    }
}
