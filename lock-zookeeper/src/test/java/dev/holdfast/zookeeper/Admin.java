package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.namespace;
import static org.awaitility.Awaitility.await;

import dev.holdfast.spi.Name;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;

/** Looks at a server, and meddles with it, through plain Curator. */
final class Admin implements AutoCloseable {
    final CuratorFramework curator;

    Admin(CuratorFrameworkFactory.Builder builder) {
        curator = builder.build();
        curator.start();
        await().atMost(Fixtures.LONG).until(curator.getZookeeperClient()::isConnected);
    }

    static Admin of(String servers) {
        return new Admin(builder(servers));
    }

    static CuratorFrameworkFactory.Builder builder(String servers) {
        return CuratorFrameworkFactory.builder()
                .connectString(servers)
                .sessionTimeoutMs(20_000)
                .connectionTimeoutMs(20_000)
                .ensembleTracker(false)
                .retryPolicy(new RetryNTimes(20, 100));
    }

    static String lock(String namespace, String name) {
        return new Layout("", namespace, false).lock(Name.of(name));
    }

    ZooKeeper handle() throws Exception {
        return curator.getZookeeperClient().getZooKeeper();
    }

    boolean exists(String path) throws Exception {
        return curator.checkExists().forPath(path) != null;
    }

    /** The paths of a lock's claims, oldest first. */
    List<String> queue(String lock) throws Exception {
        try {
            return curator.getChildren().forPath(lock).stream()
                    .sorted(Comparator.comparing(child -> child.substring(child.lastIndexOf("lock-"))))
                    .map(child -> lock + "/" + child)
                    .toList();
        } catch (KeeperException.NoNodeException none) {
            return List.of();
        }
    }

    /** Counts a namespace's nodes, less the buckets that every namespace has. */
    OptionalLong liveEntries(String namespace) throws Exception {
        Layout layout = new Layout("", namespace, false);
        return OptionalLong.of(
                exists(layout.root())
                        ? Math.max(
                                0,
                                handle().getAllChildrenNumber(layout.root())
                                        - layout.skeleton().size())
                        : 0);
    }

    @Override
    public void close() {
        curator.close();
    }
}
