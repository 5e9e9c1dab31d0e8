package dev.holdfast.bench;

import dev.holdfast.bench.Contender.Role;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdCluster;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedLockServers;
import dev.holdfast.testbed.RedisCluster;
import dev.holdfast.testbed.RedisSentinel;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperEnsemble;
import dev.holdfast.testbed.ZooKeeperServer;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What can be measured. Servers are always local processes: a container's port forwarding would be measured too. */
enum Store {
    REDIS("Redis"),
    ZOOKEEPER("ZooKeeper"),
    ETCD("etcd"),
    MARIADB("MariaDB"),
    POSTGRES("PostgreSQL"),
    REDLOCK("RedLock, 3 servers"),
    REDLOCK_DEAD("RedLock, 1 of 3 dead"),
    REDLOCK_FROZEN("RedLock, 1 of 3 frozen"),
    SENTINEL("Redis Sentinel"),
    CLUSTER("Redis Cluster"),
    ZOOKEEPER_ENSEMBLE("ZooKeeper, 3 servers"),
    ETCD_CLUSTER("etcd, 3 servers"),
    BRIDGED("Redis bridged to etcd"),
    MEM("mem:");

    /** The testbed trades the optimising compiler for a quick start. */
    private static final String[] FAST_ZOOKEEPER = {"-XX:TieredStopAtLevel=4", "-Xms1g", "-Xmx1g"};

    private static final String BESIDE = " beside ";

    final String title;

    Store(String title) {
        this.title = title;
    }

    boolean isOneServer() {
        return List.of(REDIS, ZOOKEEPER, ETCD, MARIADB, POSTGRES).contains(this);
    }

    Deployment start() {
        return switch (this) {
            case REDIS -> RedisServer.start(RedisServer.process());
            case ZOOKEEPER -> ZooKeeperServer.start(FAST_ZOOKEEPER);
            case ETCD -> EtcdServer.start(EtcdServer.process());
            case MARIADB -> MariaDbServer.start(MariaDbServer.process());
            case POSTGRES -> PostgresServer.start("-c", "shared_preload_libraries=pg_stat_statements");
            case REDLOCK -> RedLockServers.start();
            case REDLOCK_DEAD -> harmedBesideHealthy(Node::kill);
            case REDLOCK_FROZEN -> harmedBesideHealthy(Node::pause);
            case SENTINEL -> RedisSentinel.start();
            case CLUSTER -> RedisCluster.start();
            case ZOOKEEPER_ENSEMBLE -> ZooKeeperEnsemble.start(FAST_ZOOKEEPER);
            case ETCD_CLUSTER -> EtcdCluster.start();
            case BRIDGED -> Composite.bridging(REDIS.start(), ETCD.start());
            case MEM -> new Composite("mem:", List.of());
        };
    }

    private static Deployment harmedBesideHealthy(Consumer<Node> harm) {
        Deployment harmed = REDLOCK.start();
        Deployment healthy = REDLOCK.start();
        harm.accept(harmed.nodes().get(0));
        return new Composite(harmed.url() + BESIDE + healthy.url(), List.of(harmed, healthy));
    }

    Meter meter(Deployment servers) {
        return switch (this) {
            case REDIS, REDLOCK, SENTINEL, CLUSTER -> Meter.redis(servers);
            case ZOOKEEPER, ZOOKEEPER_ENSEMBLE -> Meter.zooKeeper(servers);
            case ETCD, ETCD_CLUSTER -> Meter.etcd(servers);
            case MARIADB -> Meter.mariaDb(servers);
            case POSTGRES -> Meter.postgres(servers);
            case BRIDGED -> {
                List<Deployment> parts = ((Composite) servers).parts();
                yield Meter.redis(parts.get(0)).plus(Meter.etcd(parts.get(1)));
            }
            case MEM, REDLOCK_DEAD, REDLOCK_FROZEN -> Meter.NONE;
        };
    }

    List<Contender> contenders(String url) {
        List<String> addresses = Pattern.compile("127\\.0\\.0\\.1:\\d+")
                .matcher(url)
                .results()
                .map(MatchResult::group)
                .toList();
        String[] urls = url.split(BESIDE, 2);
        List<Contender> others = switch (this) {
            case REDIS -> RedisPeers.single(addresses.get(0));
            case REDLOCK -> RedisPeers.redLock(addresses);
            case SENTINEL -> RedisPeers.sentinel(addresses, RedisSentinel.PRIMARY_NAME);
            case CLUSTER -> RedisPeers.cluster(addresses);
            case ZOOKEEPER, ZOOKEEPER_ENSEMBLE -> ZooKeeperPeers.on(addresses);
            case ETCD, ETCD_CLUSTER -> EtcdPeers.on(addresses);
            case MARIADB, POSTGRES -> SqlPeers.on(url);
            case BRIDGED ->
                List.of(
                        holdfast(
                                "Holdfast on Redis",
                                Role.UNBRIDGED,
                                "redis://" + addresses.get(0) + "?restart-grace=0&namespace=alone"),
                        holdfast(
                                "Holdfast on etcd", Role.UNBRIDGED, "etcd://" + addresses.get(1) + "?namespace=alone"));
            case REDLOCK_DEAD, REDLOCK_FROZEN -> List.of(holdfast("Holdfast, all 3 healthy", Role.PEER, urls[1]));
            case MEM -> List.of();
        };
        return Stream.concat(Stream.of(holdfast("Holdfast", Role.HOLDFAST, urls[0])), others.stream())
                .toList();
    }

    private static Contender holdfast(String name, Role role, String url) {
        return new Contender(name, role, () -> Holdfast.client(Holdfast.at(url).build()));
    }
}
