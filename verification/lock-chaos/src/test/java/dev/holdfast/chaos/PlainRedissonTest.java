package dev.holdfast.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.tck.chaos.Checker;
import dev.holdfast.tck.chaos.Event;
import dev.holdfast.tck.chaos.History;
import dev.holdfast.tck.chaos.Violation;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisSentinel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Shows that the checker finds a real overlap, in a lock that does not guard against a failover. */
class PlainRedissonTest {
    private final History history = new History();

    @Test
    void failoverGivesAPlainLockTwoHolders() {
        try (RedisSentinel redis = RedisSentinel.start()) {
            Node primary = redis.leader();
            RedissonClient first = connect(redis);
            try {
                redis.isolate(primary);
                RLock held = first.getLock("stock");
                take(held, "first");
                primary.kill();
                redis.heal();
                await().atMost(Duration.ofMinutes(1))
                        .ignoreExceptions()
                        .until(() -> redis.leader().port() != primary.port());
                await().atMost(Duration.ofMinutes(1))
                        .pollInSameThread()
                        .ignoreExceptions()
                        .untilAsserted(() -> {
                            RedissonClient second = connect(redis);
                            try {
                                take(second.getLock("stock"), "second");
                            } finally {
                                second.shutdown(0, 5, TimeUnit.SECONDS);
                            }
                        });
                // An RLock has no loss signal: its holder goes on until it unlocks.
                record(Event.Type.VALID, "first");
            } finally {
                first.shutdown(0, 5, TimeUnit.SECONDS);
            }
        }
        assertThat(new Checker(Duration.ZERO, Duration.ZERO).check(history))
                .extracting(Violation::kind)
                .containsExactly(Violation.Kind.OVERLAP);
    }

    private void take(RLock lock, String worker) {
        record(Event.Type.ASKED, worker);
        assertThat(lock.tryLock()).isTrue();
        record(Event.Type.GRANTED, worker);
        record(Event.Type.VALID, worker);
    }

    private void record(Event.Type type, String worker) {
        history.add(new Event(System.nanoTime(), type, worker, worker, "stock", "exclusive", 0));
    }

    private static RedissonClient connect(RedisSentinel redis) {
        Config config = new Config().setThreads(2).setNettyThreads(2);
        config.useSentinelServers()
                .setMasterName(RedisSentinel.PRIMARY_NAME)
                .addSentinelAddress(redis.sentinels().stream()
                        .map(node -> "redis://" + node.address())
                        .toArray(String[]::new));
        return Redisson.create(config);
    }
}
