package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

class RunTest {
    /** A failure ends a run at once, so these tests never take this long. */
    private static final Duration LONG = Duration.ofMinutes(1);

    private static final Locker NO_LOCK = names -> () -> {};

    @Test
    void aLockThatExcludesNobodyFailsTheRun() {
        Run run = new Run(Load.HOLD_1MS, List.of(client(NO_LOCK), client(NO_LOCK)));
        assertThatThrownBy(() -> run.measure(2, LONG)).hasMessageContaining("EXCLUSION BROKEN");
    }

    @Test
    void anAttemptThatSucceedsOnAHeldNameFailsTheRun() {
        Run run = new Run(Load.BUSY, List.of(client(NO_LOCK)));
        assertThatThrownBy(() -> run.measureAgainst(client(NO_LOCK), 1, LONG)).hasMessageContaining("EXCLUSION BROKEN");
    }

    @Test
    void aFailedReleaseFailsTheRun() {
        Run run = new Run(Load.SOLO, List.of(client(names -> () -> {
            throw new IllegalStateException("lost");
        })));
        assertThatThrownBy(() -> run.measure(1, LONG)).hasMessageContaining("lost");
    }

    @Test
    void everyCycleIsCountedAndOnlyTheMeasuredOnesMakeTheRate() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        AtomicLong acquires = new AtomicLong();
        Client client = client(Locker.locking(name -> {
            acquires.incrementAndGet();
            return lock;
        }));

        Run.Sample sample = new Run(Load.HOT, List.of(client, client)).measure(2, Duration.ofMillis(250));

        long measured = sample.cycles().get(0) + sample.cycles().get(1);
        assertThat(sample.allCycles()).isEqualTo(acquires.get()).isGreaterThan(measured);
        assertThat(sample.rate()).isEqualTo(measured * 4.0);
    }

    @Test
    void readersShareButNotWithAWriter() {
        Names names = new Names(Names.Pattern.ONE);
        Names.Draw draw = names.draw(new SplittableRandom(1));
        assertThat(names.enter(draw, Kind.READ)).isTrue();
        assertThat(names.enter(draw, Kind.READ)).isTrue();
        assertThat(names.enter(draw, Kind.WRITE)).isFalse();
    }

    @Test
    void aSemaphoreAdmitsItsPermitsAndNoMore() {
        Names names = new Names(Names.Pattern.ONE);
        Names.Draw draw = names.draw(new SplittableRandom(1));
        for (int i = 0; i < Kind.PERMITS; i++) {
            assertThat(names.enter(draw, Kind.SEMAPHORE)).isTrue();
        }
        assertThat(names.enter(draw, Kind.SEMAPHORE)).isFalse();
    }

    private static Client client(Locker locker) {
        return new Client(Map.of(Kind.EXCLUSIVE, locker, Kind.TRY, locker), () -> {});
    }
}
