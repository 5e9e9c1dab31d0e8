package dev.holdfast.bench;

import dev.holdfast.LockClient;
import dev.holdfast.bench.Contender.Role;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;
import java.util.List;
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
    BRIDGED("Redis bridged to etcd"),
    MEM("mem:");

    /** The testbed trades the optimising compiler for a quick start. */
    private static final String[] FAST_ZOOKEEPER = {"-XX:TieredStopAtLevel=4", "-Xms1g", "-Xmx1g"};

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
            case BRIDGED -> Composite.bridging(REDIS.start(), ETCD.start());
            case MEM -> new Composite("mem:", List.of());
        };
    }

    Meter meter(Deployment servers) {
        return switch (this) {
            case REDIS -> Meter.redis(servers);
            case ZOOKEEPER -> Meter.zooKeeper(servers);
            case ETCD -> Meter.etcd(servers);
            case MARIADB -> Meter.mariaDb(servers);
            case POSTGRES -> Meter.postgres(servers);
            case BRIDGED -> {
                List<Deployment> parts = ((Composite) servers).parts();
                yield Meter.redis(parts.get(0)).plus(Meter.etcd(parts.get(1)));
            }
            case MEM -> Meter.NONE;
        };
    }

    List<Contender> contenders(String url) {
        List<String> addresses = Pattern.compile("127\\.0\\.0\\.1:\\d+")
                .matcher(url)
                .results()
                .map(MatchResult::group)
                .toList();
        List<Contender> others = switch (this) {
            case REDIS -> RedisPeers.single(addresses.get(0));
            case ZOOKEEPER -> ZooKeeperPeers.on(addresses);
            case ETCD -> EtcdPeers.on(addresses);
            case MARIADB, POSTGRES -> SqlPeers.on(url);
            case BRIDGED ->
                List.of(
                        holdfast(
                                "Holdfast on Redis",
                                Role.UNBRIDGED,
                                "redis://" + addresses.get(0) + "?restart-grace=0&namespace=alone"),
                        holdfast(
                                "Holdfast on etcd", Role.UNBRIDGED, "etcd://" + addresses.get(1) + "?namespace=alone"));
            case MEM -> List.of();
        };
        return Stream.concat(Stream.of(holdfast("Holdfast", Role.HOLDFAST, url)), others.stream())
                .toList();
    }

    private static Contender holdfast(String name, Role role, String url) {
        return new Contender(name, role, () -> Holdfast.client(LockClient.connect(url)));
    }
}
