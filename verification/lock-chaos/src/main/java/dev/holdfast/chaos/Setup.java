package dev.holdfast.chaos;

import dev.holdfast.spi.Name;
import dev.holdfast.tck.chaos.Chaos;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdCluster;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PgBouncer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedLockServers;
import dev.holdfast.testbed.RedisCluster;
import dev.holdfast.testbed.RedisSentinel;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperEnsemble;
import dev.holdfast.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** The deployments that a run can start, the slowest first. */
enum Setup {
    REDIS_CLUSTER(RedisCluster::start, 2),
    REDIS_SENTINEL(RedisSentinel::start, 2),
    ZOOKEEPER_ENSEMBLE(ZooKeeperEnsemble::start, 3),
    ETCD_CLUSTER(EtcdCluster::start, 3),
    MARIADB(() -> Replaceable.start(MariaDbServer::start), 2),
    PGBOUNCER(PgBouncer::start, 2),
    POSTGRES(() -> Replaceable.start(PostgresServer::start), 2),
    ZOOKEEPER(() -> Replaceable.start(ZooKeeperServer::start), 2),
    ETCD(() -> Replaceable.start(EtcdServer::start), 2),
    REDIS(() -> Replaceable.start(RedisServer::start), 2),
    REDLOCK_5(() -> redLock(5), 2),
    REDLOCK_3(() -> redLock(3), 2);

    @SuppressWarnings("ImmutableEnumChecker") // It has no state.
    private final Supplier<Deployment> starter;

    private final int leaseSeconds;

    Setup(Supplier<Deployment> starter, int leaseSeconds) {
        this.starter = starter;
        this.leaseSeconds = leaseSeconds;
    }

    static Setup named(String name) {
        return Arrays.stream(values())
                .filter(setup -> setup.toString().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "There is no deployment " + Name.quote(name) + ". Choose from " + List.of(values())));
    }

    private static Deployment redLock(int servers) {
        return new Replaceable(RedLockServers.start(servers), () -> RedisServer.start("--save", ""));
    }

    Deployment start() {
        return starter.get();
    }

    Chaos.Result run(long seed, Duration length, int faults, List<String> serverFaults) {
        try (Deployment deployment = start()) {
            Servers servers = new Servers(deployment, Duration.ofSeconds(leaseSeconds), serverFaults);
            return Allowances.apply(Chaos.run(servers, seed, length, faults));
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
