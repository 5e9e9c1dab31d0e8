package dev.holdfast.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Migration;
import dev.holdfast.tck.chaos.Checker;
import dev.holdfast.tck.chaos.Event;
import dev.holdfast.tck.chaos.History;
import dev.holdfast.tck.chaos.Worker;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Worker JVMs are rolled from one store to another under load, by configuration alone. */
class RollingMigrationTest {
    private static final Duration LEASE = Duration.ofSeconds(2);
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final History history = new History();
    private final List<Worker> workers = new ArrayList<>();
    private final List<AutoCloseable> toClose = new ArrayList<>();
    private long seed;

    @AfterEach
    void theHistoryIsSound() throws Exception {
        for (AutoCloseable closeable : toClose) {
            closeable.close();
        }
        assertThat(new Checker(PATIENCE, PATIENCE).check(history)).isEmpty();
    }

    @Test
    void redisToEtcd() throws Exception {
        move(started(RedisServer.start()), started(EtcdServer.start()), 3);
    }

    @Test
    @Tag("long")
    void etcdToRedis() throws Exception {
        move(started(EtcdServer.start()), started(RedisServer.start()), 2);
    }

    @Test
    @Tag("long")
    void redisToSql() throws Exception {
        move(started(RedisServer.start()), started(PostgresServer.start()), 2);
    }

    @Test
    @Tag("long")
    void sqlToZooKeeper() throws Exception {
        move(started(MariaDbServer.start()), started(ZooKeeperServer.start()), 2);
    }

    @Test
    @Tag("long")
    void redisToEtcdWithFaultsAtEachStep() throws Exception {
        Deployment redis = started(RedisServer.start("--save", ""));
        Deployment etcd = started(EtcdServer.start());
        String source = redis.url().replace("restart-grace=0", "restart-grace=2s");
        Map<String, String> bridged = keys(source, etcd.url());
        for (int i = 0; i < 3; i++) {
            workers.add(start(keys(source, "")));
        }

        workers.get(0).kill();
        workers.set(0, start(bridged));
        pause(workers.get(1));
        freeze(redis);
        roll(1, bridged);
        restart(etcd);
        roll(2, bridged);

        restart(redis);
        assertThatThrownBy(() -> {
                    try (Migration migration = builder(bridged).migration("default")) {
                        migration.cutover(step -> {
                            throw new IllegalStateException("The operator dies after the first step");
                        });
                    }
                })
                .isInstanceOf(IllegalStateException.class);
        restart(redis);
        workers.get(0).jvm().pause();
        cutOver(bridged);
        workers.get(0).jvm().resume();

        restart(redis);
        assertThatThrownBy(builder(keys(source, ""))::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("have moved");
        workers.get(1).kill();
        workers.set(1, start(keys(etcd.url(), "")));
        freeze(etcd);
        roll(0, keys(etcd.url(), ""));
        pause(workers.get(0));
        redis.leader().kill();
        everyWorkerLocks();
    }

    private void move(Deployment source, Deployment target, int count) throws Exception {
        Map<String, String> bridged = keys(source.url(), target.url());
        for (int i = 0; i < count; i++) {
            workers.add(start(keys(source.url(), "")));
        }
        for (int i = 0; i < count; i++) {
            try (Migration migration = builder(bridged).migration("default")) {
                assertThatThrownBy(() -> migration.cutover(step -> {})).hasMessageContaining("Roll out");
            }
            roll(i, bridged);
        }
        long before = System.nanoTime();
        cutOver(bridged);
        everyWorkerLocks();
        System.out.println("Longest gap between grants in the cutover: "
                + longestGapSince(before).toMillis() + " ms");
        for (int i = 0; i < count; i++) {
            roll(i, keys(target.url(), ""));
        }
        source.leader().kill();
        everyWorkerLocks();
    }

    private Duration longestGapSince(long start) {
        long last = start;
        long longest = 0;
        for (Event event : history.events()) {
            if (event.type() == Event.Type.GRANTED && event.time() > start) {
                longest = Math.max(longest, event.time() - last);
                last = event.time();
            }
        }
        return Duration.ofNanos(longest);
    }

    private void cutOver(Map<String, String> keys) {
        await().atMost(PATIENCE).ignoreException(LockUnavailableException.class).until(() -> {
            try (Migration migration = builder(keys).migration("default")) {
                return migration.cutover(step -> {}).phase() == Migration.Phase.ACTIVE;
            }
        });
    }

    private void roll(int index, Map<String, String> keys) throws InterruptedException {
        workers.get(index).stop();
        workers.set(index, start(keys));
        everyWorkerLocks();
    }

    private Worker start(Map<String, String> keys) throws InterruptedException {
        Worker worker = Worker.start(history, keys, ++seed, false);
        toClose.add(0, worker);
        return worker;
    }

    private void pause(Worker worker) throws InterruptedException {
        worker.jvm().pause();
        Thread.sleep(LEASE.toMillis() * 3 / 2);
        worker.jvm().resume();
        everyWorkerLocks();
    }

    private void freeze(Deployment store) throws InterruptedException {
        store.leader().pause();
        Thread.sleep(LEASE.toMillis() * 3 / 2);
        store.nodes().get(0).resume();
        everyWorkerLocks();
    }

    /** Redis comes back empty. */
    private void restart(Deployment store) throws InterruptedException {
        store.nodes().get(0).kill();
        store.nodes().get(0).start();
        everyWorkerLocks();
    }

    private void everyWorkerLocks() throws InterruptedException {
        for (Worker worker : workers) {
            worker.awaitGrant();
        }
    }

    private Deployment started(Deployment store) {
        toClose.add(store);
        return store;
    }

    private static Map<String, String> keys(String url, String migrateTo) {
        return Map.of("holdfast.url", url, "holdfast.migrate-to", migrateTo, "holdfast.lease", LEASE.toString());
    }

    private static LockClient.Builder builder(Map<String, String> keys) {
        LockClient.Builder builder = LockClient.builder();
        keys.forEach(builder::set);
        return builder;
    }
}
