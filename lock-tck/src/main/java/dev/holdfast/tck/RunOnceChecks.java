package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Trial.assertFree;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.RunOnce;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.tck.Check.Stage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** One node runs a job that many fire. */
final class RunOnceChecks {
    private static final Duration PERIOD = Duration.ofMinutes(10);

    /** How late a period may end. With a period of half a second, a job that fires every second then never skips. */
    private static final Duration LATEST_END = Time.scaled(400);

    private RunOnceChecks() {}

    @Check(rule = Rule.RUN_ONCE)
    static void oneOfManyTriggersRunsTheJob(Trial t) throws Exception {
        AtomicInteger runs = new AtomicInteger();
        List<CompletableFuture<Boolean>> triggers = new ArrayList<>();
        for (LockClient client : t.clients()) {
            RunOnce job = client.runOnce(t.name, PERIOD);
            triggers.add(Time.spawn(() -> job.run(hold -> runs.incrementAndGet())));
            triggers.add(job.runAsync(hold -> CompletableFuture.completedFuture(runs.incrementAndGet())));
        }
        Time.getAll(triggers);
        assertThat(triggers.stream().filter(CompletableFuture::join))
                .as("triggers that ran it")
                .hasSize(1);
        assertThat(t.c().runOnce(t.name, PERIOD).run(hold -> runs.incrementAndGet()))
                .as("a late trigger ran")
                .isFalse();
        assertThat(runs).hasValue(1);
    }

    @Check(rule = Rule.RUN_ONCE, stage = Stage.WAITING)
    static void periodEndsAndItsRecordExpires(Trial t) throws Exception {
        Duration period = t.lease();
        long start = System.nanoTime();
        assertThat(t.a().runOnce(t.name, period).run(Hold::ensureValid)).isTrue();
        long ran = System.nanoTime();
        Time.await("the job runs again", () -> t.b().runOnce(t.name, period).run(Hold::ensureValid));
        assertThat(Time.since(start)).isGreaterThanOrEqualTo(period);
        Time.assertWithin(t.expiry().plusSeconds(2), ran, "the next run");
        Time.await(
                "its record is gone",
                () -> Time.get(t.bare(0).store.records()).stream()
                        .noneMatch(record -> record.key().text().contains(t.name)));
    }

    /** A slow machine only makes a trigger later, so it cannot fail this. */
    @Check(rule = Rule.RUN_ONCE, stage = Stage.WAITING)
    static void jobWithAPeriodOfHalfItsIntervalRunsAtEveryTick(Trial t) throws Exception {
        Duration period = Duration.ofMillis(500);
        for (int tick = 0; tick < 6; tick++) {
            RunOnce job = t.clients().get(tick % 3).runOnce(t.name, period);
            assertThat(job.run(Hold::ensureValid)).as("tick %d ran", tick).isTrue();
            Thread.sleep(period.plus(LATEST_END));
        }
    }

    @Check(rule = Rule.RUN_ONCE, stage = Stage.WAITING)
    static void periodNeverEndsEarly(Trial t) throws Exception {
        for (long millis : new long[] {500, 1300, 1900}) {
            Duration period = Duration.ofMillis(millis);
            String name = t.name + millis;
            RunOnce first = t.a().runOnce(name, period);
            RunOnce next = t.b().runOnce(name, period);
            long start = System.nanoTime();
            assertThat(first.run(Hold::ensureValid)).isTrue();
            Time.await(
                    "the job runs again",
                    () -> next.run(hold -> assertThat(Time.since(start))
                            .as("time until the next run")
                            .isGreaterThanOrEqualTo(period)));
        }
    }

    @Check(rule = Rule.RUN_ONCE)
    static void runWithNoPeriodIsSkippedWithinThePeriodOfAnEarlierRun(Trial t) {
        RunOnce noPeriod = t.b().runOnce(t.name, Duration.ZERO);
        assertThat(noPeriod.run(Hold::ensureValid)).isTrue();
        assertThat(t.a().runOnce(t.name, PERIOD).run(Hold::ensureValid))
                .as("it ran after a run with no period")
                .isTrue();
        assertThat(noPeriod.run(Hold::ensureValid))
                .as("it ran within the period")
                .isFalse();
    }

    @Check(rule = Rule.RUN_ONCE, stage = Stage.WAITING)
    static void jobThatOutlastsItsPeriodAndLeaseIsStillAlone(Trial t) throws Exception {
        RunOnce elsewhere = t.b().runOnce(t.name, BRIEF);
        boolean ran = t.a().runOnce(t.name, BRIEF)
                .run(hold -> Time.throughout(
                        t.expiry().plusSeconds(1), "others skip it", () -> !elsewhere.run(Hold::ensureValid)));
        assertThat(ran).isTrue();
    }

    @Check(rule = Rule.RUN_ONCE, stage = Stage.CRASH)
    static void periodOutlivesACrash(Trial t) throws Exception {
        t.victim().ask("start", t.name, PERIOD);
        long killed = t.killVictim();
        t.awaitNoClaims(t.name);
        RunOnce job = t.a().runOnce(t.name, PERIOD);
        Time.throughout(
                t.expiry().minus(Time.since(killed)).plus(BRIEF), "others skip it", () -> !job.run(Hold::ensureValid));
    }

    @Check(rule = Rule.RUN_ONCE)
    static void recordIsReplacedOnlyFromItsExpectedValue(Trial t) throws Exception {
        LockStore one = t.bare(0).store;
        LockStore other = t.bare(1).store;
        Name key = Name.of(t.name);
        String value = "it's \"1\" \\ %s " + "v".repeat(59_000);
        CompletableFuture<Boolean> first = one.compareAndSet(key, null, value, PERIOD);
        CompletableFuture<Boolean> second = other.compareAndSet(key, null, value + "2", PERIOD);
        assertThat(List.of(Time.get(first), Time.get(second)))
                .as("two racing creations")
                .contains(false);
        StoredRecord record = Time.get(other.read(key));
        String won = record == null ? null : record.value();
        assertThat(Time.get(one.compareAndSet(key, won, "a", null))).isTrue();
        assertThat(Time.get(other.compareAndSet(key, "A", "b", null))).isFalse();
        assertThat(Time.get(other.compareAndSet(key, null, "b", null))).isFalse();
        assertThat(Time.get(other.read(key))).isEqualTo(new StoredRecord(key, "a", null));
        assertFree(t.a().lock(t.name));
        assertThat(Time.get(other.compareAndSet(key, "a", null, null))).isTrue();
        assertThat(Time.get(one.read(key))).isNull();
    }
}
