package dev.holdfast.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.RunOnce;
import dev.holdfast.engine.Wire.Call;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RunOnceTest extends TwoClientTest {
    private static final Duration PERIOD = Duration.ofSeconds(20);

    private final RunOnce job = client.runOnce("job", PERIOD);
    private final RunOnce rivalJob = rival.runOnce("job", PERIOD);
    private final AtomicInteger runs = new AtomicInteger();

    private boolean fire(RunOnce once) {
        return once.run(hold -> runs.incrementAndGet());
    }

    @Test
    void othersSkipWhileItRunsAndForThePeriod() {
        assertThat(job.run(hold -> assertThat(fire(rivalJob)).isFalse())).isTrue();
        assertThat(stored("job")).isEmpty();
        world.runFor(19_000 * MS);
        assertThat(fire(job) || fire(rivalJob)).isFalse();
        assertThat(stored("job")).isEmpty();
        world.runFor(1_000 * MS);
        assertThat(fire(rivalJob)).isTrue();
        assertThat(runs).hasValue(1);
    }

    @Test
    void thePeriodOutlivesARunnerThatCrashes() {
        assertThat(job.tryStart()).isPresent();
        machine.dead = true;
        world.runFor(LEASE + 1_000 * MS);
        assertThat(stored("job")).isEmpty();
        assertThat(fire(rivalJob)).isFalse();
    }

    @Test
    void withNoPeriodOnlyTheLockKeepsOthersOut() {
        RunOnce once = client.runOnce("job", Duration.ZERO);
        wire.fail(Call.WRITE);
        assertThat(List.of(fire(once), fire(once))).containsOnly(true);
        assertThat(runs).hasValue(2);
    }

    @Test
    void aRunWithNoPeriodIsSkippedWithinAnEarlierRunsPeriod() {
        RunOnce noPeriod = rival.runOnce("job", Duration.ZERO);
        fire(job);

        assertThat(fire(noPeriod)).isFalse();
        world.runFor(PERIOD.toNanos());
        assertThat(fire(noPeriod)).isTrue();
    }

    @Test
    void aRunningJobCanLengthenOrRemoveItsPeriod() {
        job.run(run -> assertThat(client.runOnce("job", MINUTE).extend(run)).isTrue());
        world.runFor(59_000 * MS);
        assertThat(fire(rivalJob)).isFalse();
        world.runFor(1_000 * MS);

        assertThat(job.run(run -> client.runOnce("job", Duration.ZERO).extend(run)))
                .isTrue();
        assertThat(fire(rivalJob)).isTrue();
    }

    @Test
    void onlyAValidRunOfTheSameJobChangesItsPeriod() {
        Hold run = job.tryStart().orElseThrow();
        assertThatThrownBy(() -> client.runOnce("other", MINUTE).extend(run)).hasMessageContaining("not of the job");
        run.close();

        assertThat(client.runOnce("job", Duration.ZERO).extend(run)).isFalse();
        assertThat(fire(rivalJob)).isFalse();
    }

    @Test
    void aRunnerWhoseRecordsReplyIsLostStillRuns() {
        wire.lateReplies.put(Call.WRITE, LEASE);
        world.after(100 * MS, wire.lateReplies::clear);
        assertThat(fire(job)).isTrue();
        assertThat(fire(rivalJob)).isFalse();
    }

    @Test
    void aRecordThatIsLostOnItsWayIsWrittenAgain() {
        wire.lateRequests.put(Call.WRITE, LEASE);
        world.after(100 * MS, wire.lateRequests::clear);
        assertThat(fire(job)).isTrue();
        assertThat(fire(rivalJob)).isFalse();
    }

    @Test
    void aLostReplyDoesNotMakeAnEarlierRunnersPeriodOurs() {
        fire(rivalJob);
        wire.lateReplies.put(Call.WRITE, LEASE);
        world.after(100 * MS, wire.lateReplies::clear);
        assertThat(fire(job)).isFalse();
    }

    @Test
    void anOutageIsNotASkip() {
        wire.fail(Call.WRITE);
        assertThatThrownBy(() -> fire(job)).isInstanceOf(LockUnavailableException.class);
        assertThat(failureOf(job.runAsync(hold -> completedFuture(1)))).isInstanceOf(LockUnavailableException.class);
        assertThat(stored("job")).isEmpty();
    }

    @Test
    void aJobDoesNotStartUnderALockThatWasLostMeanwhile() {
        wire.lateReplies.put(Call.WRITE, 100 * MS);
        world.after(50 * MS, () -> wire.listener.gone(claimId("job", 0)));
        assertThatThrownBy(() -> fire(job)).isInstanceOf(LockUnavailableException.class);
        assertThat(runs).hasValue(0);
    }

    @Test
    void anAsynchronousJobKeepsItsTurnUntilItsStageEnds() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<Boolean> ran = job.runAsync(hold -> work);
        world.runFor(3 * LEASE);
        assertThat(world.finish(rivalJob.runAsync(hold -> work))).isFalse();
        work.complete("done");
        assertThat(world.finish(ran)).isTrue();
        assertThat(stored("job")).isEmpty();
    }
}
