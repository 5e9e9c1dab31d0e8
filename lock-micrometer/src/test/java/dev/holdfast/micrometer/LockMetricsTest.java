package dev.holdfast.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.testbed.RedisServer;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LockMetricsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final LockClient client = LockClient.builder()
            .url("mem:" + UUID.randomUUID())
            .set("holdfast.use.payments.names", "payment:*")
            .build();

    @AfterEach
    void closeClient() {
        client.close();
    }

    @Test
    void countsAndTimesWaitsAndHoldsByUseCaseAndKind() throws Exception {
        new LockMetrics(client).bindTo(registry);
        Hold hold = client.lock("payment:1").acquireAsync(PATIENCE).get();
        assertThat(client.readWriteLock("payment:1").read().tryAcquire(Duration.ofMillis(30)))
                .isEmpty();
        hold.close();
        client.fairLock("order:1").acquire(PATIENCE).close();
        client.semaphore("order:2", 2).acquire(PATIENCE).close();

        until(() -> timer("holdfast.hold", "default", "semaphore").count() == 1
                && timer("holdfast.hold", "payments", "exclusive").count() == 1);
        assertThat(count("holdfast.acquired", "payments", "exclusive")).isEqualTo(1);
        assertThat(count("holdfast.acquired", "default", "fair")).isEqualTo(1);
        assertThat(count("holdfast.acquired", "default", "exclusive")).isZero();
        assertThat(count("holdfast.busy", "payments", "read")).isEqualTo(1);
        Timer waits = timer("holdfast.wait", "payments", "read");
        assertThat(waits.totalTime(TimeUnit.MILLISECONDS)).isGreaterThanOrEqualTo(30);
        assertThat(waits.takeSnapshot().histogramCounts()).isNotEmpty();
        assertThat(timer("holdfast.hold", "payments", "exclusive").totalTime(TimeUnit.MILLISECONDS))
                .isGreaterThanOrEqualTo(30);
    }

    @Test
    void gaugesShowHoldersWaitersAndTheOldestHold() throws Exception {
        new LockMetrics(client).bindTo(registry);
        Hold hold = client.lock("order:1").acquire(PATIENCE);
        CompletableFuture<Hold> waiter = client.lock("order:1").acquireAsync(PATIENCE);
        until(() -> gauge("holdfast.waiters") == 1 && gauge("holdfast.oldest.hold") > 0.02);
        assertThat(gauge("holdfast.holders")).isEqualTo(1);
        hold.close();
        waiter.get().close();
        assertThat(List.of("holdfast.holders", "holdfast.waiters", "holdfast.oldest.hold"))
                .allSatisfy(name -> assertThat(gauge(name)).isZero());
    }

    @Test
    void namesNeverBecomeTagsOrNewSeries() throws Exception {
        new LockMetrics(client).bindTo(registry);
        List<Meter> atStart = registry.getMeters();
        for (int i = 0; i < 1_000; i++) {
            client.lock("order:" + i).acquire(PATIENCE).close();
        }
        until(() -> count("holdfast.acquired", "default", "exclusive") == 1_000);
        assertThat(registry.getMeters()).containsExactlyInAnyOrderElementsOf(atStart);
        assertThat(atStart.stream().flatMap(meter -> meter.getId().getTags().stream()))
                .extracting(Tag::getKey)
                .containsOnly("use.case", "backend", "kind", "le");
    }

    @Test
    void aListenerThatThrowsOrHangsHarmsNeitherLockingNorMetrics() throws Exception {
        CompletableFuture<Void> hang = new CompletableFuture<>();
        client.addListener(event -> hang.join());
        client.addListener(event -> {
            throw new IllegalStateException("a broken listener");
        });
        new LockMetrics(client).bindTo(registry);
        try {
            client.lock("order:1").acquire(PATIENCE).close();
            until(() -> hang.getNumberOfDependents() > 0);
            client.lock("order:1").acquire(PATIENCE).close();
            until(() -> count("holdfast.acquired", "default", "exclusive") == 2);
        } finally {
            hang.complete(null);
        }
    }

    @Test
    void anOutageShowsAsFailedRenewalsALossAndUnavailableWaits() throws Exception {
        try (RedisServer redis = RedisServer.start();
                LockClient onRedis = LockClient.builder()
                        .url(redis.url())
                        .lease(Duration.ofSeconds(3))
                        .build()) {
            new LockMetrics(onRedis).bindTo(registry);
            Hold hold = onRedis.lock("order:1").acquire(PATIENCE);
            assertThat(gauge("holdfast.available")).isEqualTo(1);
            redis.leader().kill();
            assertThatThrownBy(() -> onRedis.lock("order:2").acquire(Duration.ofMillis(100)))
                    .isInstanceOf(LockUnavailableException.class);
            until(() -> count("holdfast.lost", "default", "exclusive") == 1
                    && count("holdfast.unavailable", "default", "exclusive") == 1
                    && registry.get("holdfast.renewal.failures")
                                    .tag("backend", "redis")
                                    .counter()
                                    .count()
                            > 0
                    && gauge("holdfast.available") == 0);
            assertThat(count("holdfast.busy", "default", "exclusive")).isZero();
            assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        }
    }

    @Test
    void aLostHoldLogsOneLineWithNameStoreTokenAndCause() throws Exception {
        List<String> lines = new CopyOnWriteArrayList<>();
        Logger log = Logger.getLogger("dev.holdfast");
        log.setFilter(entry -> lines.add(entry.getLevel() + " " + entry.getMessage()));
        try {
            new LockMetrics(client).bindTo(registry);
            Hold hold = client.lock("logged\n1").maxHold(Duration.ofSeconds(1)).acquire(PATIENCE);
            until(() -> lines.stream().anyMatch(line -> line.contains("logged")));
            assertThatThrownBy(hold::ensureValid).isInstanceOf(LockLostException.class);
            assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
            until(() -> count("holdfast.lost", "default", "exclusive") == 1);

            assertThat(lines)
                    .filteredOn(line -> line.contains("logged"))
                    .singleElement(InstanceOfAssertFactories.STRING)
                    .startsWith("WARNING")
                    .contains(client.status().get(0).address(), "token " + hold.token(), "maxHold")
                    .hasLineCount(1);
        } finally {
            log.setFilter(null);
        }
    }

    private double count(String name, String useCase, String kind) {
        return registry.get(name)
                .tags("use.case", useCase, "kind", kind)
                .counter()
                .count();
    }

    private Timer timer(String name, String useCase, String kind) {
        return registry.get(name).tags("use.case", useCase, "kind", kind).timer();
    }

    private double gauge(String name) {
        return registry.get(name).tag("use.case", "default").gauge().value();
    }

    private static void until(Callable<Boolean> condition) {
        Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(PATIENCE).until(condition);
    }
}
