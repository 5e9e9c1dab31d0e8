package dev.holdfast.bench;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMultiLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/** Curator's lock recipes. */
final class ZooKeeperPeers {
    private ZooKeeperPeers() {}

    static List<Contender> on(List<String> addresses) {
        return List.of(
                Contender.peer("Curator", () -> curator(connect(addresses))),
                Contender.floor(() -> floor(connect(addresses))));
    }

    private static Client curator(CuratorFramework curator) {
        Locker mutex = acquiring(names -> new InterProcessMutex(curator, path(names.get(0))));
        Map<Kind, Locker> lockers = new EnumMap<>(Kind.class);
        lockers.put(Kind.EXCLUSIVE, mutex);
        lockers.put(Kind.FAIR, mutex);
        lockers.put(Kind.JDK, mutex);
        lockers.put(
                Kind.READ, acquiring(names -> new InterProcessReadWriteLock(curator, path(names.get(0))).readLock()));
        lockers.put(
                Kind.WRITE, acquiring(names -> new InterProcessReadWriteLock(curator, path(names.get(0))).writeLock()));
        lockers.put(
                Kind.MULTI,
                acquiring(names -> new InterProcessMultiLock(
                        curator, names.stream().map(ZooKeeperPeers::path).toList())));
        lockers.put(
                Kind.SEMAPHORE,
                names -> new InterProcessSemaphoreV2(curator, path(names.get(0)), Kind.PERMITS).acquire());
        lockers.put(Kind.TRY, names -> {
            InterProcessMutex lock = new InterProcessMutex(curator, path(names.get(0)));
            return lock.acquire(0, TimeUnit.SECONDS) ? lock::release : null;
        });
        return new Client(lockers, curator::close);
    }

    private static Locker acquiring(Function<List<String>, InterProcessLock> locks) {
        return names -> {
            InterProcessLock lock = locks.apply(names);
            lock.acquire();
            return lock::release;
        };
    }

    private static Client floor(CuratorFramework curator) throws Exception {
        ZooKeeper session = curator.getZookeeperClient().getZooKeeper();
        Locker writes = names -> {
            String node =
                    session.create("/" + names.get(0), new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
            return () -> session.delete(node, -1);
        };
        return new Client(Map.of(Kind.EXCLUSIVE, writes), curator::close);
    }

    private static String path(String name) {
        return "/curator/" + name;
    }

    private static CuratorFramework connect(List<String> addresses) throws InterruptedException {
        CuratorFramework curator =
                CuratorFrameworkFactory.newClient(String.join(",", addresses), new ExponentialBackoffRetry(1000, 3));
        curator.start();
        if (!curator.blockUntilConnected(1, TimeUnit.MINUTES)) {
            curator.close();
            throw new IllegalStateException("Curator could not connect to " + addresses);
        }
        return curator;
    }
}
