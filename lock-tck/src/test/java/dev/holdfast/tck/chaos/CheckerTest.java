package dev.holdfast.tck.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckerTest {
    private final History history = new History();
    private int holds;

    @Test
    void holdsInTurnPass() {
        hold("exclusive", 1, 10, 20);
        hold("shared", 1, 21, 30);
        hold("shared", 3, 22, 31);
        hold("exclusive", 4, 32, 40);
        assertThat(kinds()).isEmpty();
    }

    @Test
    void readerBesideAWriterIsAnOverlap() {
        hold("exclusive", 1, 10, 20);
        hold("shared", 2, 19, 30);
        assertThat(kinds()).containsExactly(Violation.Kind.OVERLAP);
    }

    @Test
    void seededSemaphoresOverlapExactlyWhenSomeMomentHasTooManyHolders() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            CheckerTest one = new CheckerTest();
            int[] holders = new int[70];
            for (int i = 0; i < 5; i++) {
                int from = random.nextInt(1, 50);
                int to = from + random.nextInt(20);
                one.hold("permit/2", 1, from, to);
                IntStream.rangeClosed(from, to).forEach(moment -> holders[moment]++);
            }
            assertThat(one.kinds().contains(Violation.Kind.OVERLAP))
                    .as("seed %d", seed)
                    .isEqualTo(Arrays.stream(holders).anyMatch(count -> count > 2));
        }
    }

    @Test
    void repeatedTokenFallsAndLetsAStaleWriteIn() {
        String old = hold("exclusive", 5, 10, 20);
        add(31, Event.Type.WROTE, hold("exclusive", 5, 21, 30));
        add(32, Event.Type.WROTE, old);
        assertThat(kinds()).containsExactly(Violation.Kind.FALLING_TOKEN, Violation.Kind.STALE_WRITE);
    }

    @Test
    void grantThatWasRecordedLateAfterAPauseProvesNothing() {
        add(1, Event.Type.ASKED, "paused");
        add(31, Event.Type.WROTE, hold("exclusive", 9, 21, 30));
        history.add(new Event(40, Event.Type.GRANTED, "w", "paused", "name", "exclusive", 5));
        add(41, Event.Type.WROTE, "paused");
        assertThat(kinds()).isEmpty();
    }

    @Test
    void jobWithinItsPeriodRanTwice() {
        hold("once/1", 1, 10, 20);
        hold("once/1", 2, 2_000_000, 2_000_010);
        assertThat(kinds()).isEmpty();
        hold("once/1", 3, 2_500_000, 2_500_010);
        assertThat(kinds()).containsExactly(Violation.Kind.RAN_TWICE);
    }

    @Test
    void claimOfADeadWorkerIsAnOrphanOnlyAfterItsBound() {
        add(9, Event.Type.FAULT, "");
        add(10, Event.Type.KILLED, "");
        add(110, Event.Type.SEEN, "");
        assertThat(kinds()).isEmpty();
        add(111, Event.Type.SEEN, "");
        assertThat(kinds()).containsExactly(Violation.Kind.ORPHAN);
    }

    @Test
    void workerMustGetALockSoonAfterHealing() {
        add(1, Event.Type.STARTED, "");
        add(10, Event.Type.HEALED, "");
        hold("exclusive", 1, 900, 910);
        add(2000, Event.Type.HEALED, "");
        assertThat(kinds()).isEmpty();
        hold("exclusive", 2, 3005, 3010);
        assertThat(kinds()).containsExactly(Violation.Kind.NO_RECOVERY);
    }

    @Test
    void takeoverRunsFromTheKillToTheWaitersGrant() {
        hold("exclusive", 1, 10, 20);
        history.add(new Event(15, Event.Type.ASKED, "rival", "next", "", "", 0));
        add(25, Event.Type.KILLED, "");
        history.add(new Event(95, Event.Type.GRANTED, "rival", "next", "name", "exclusive", 2));
        assertThat(Checker.takeovers(history)).containsExactly(Duration.ofNanos(70));
    }

    @Test
    void historySurvivesAFile(@TempDir Path directory) throws IOException {
        hold("exclusive", 1, 10, 20);
        history.add(Event.now(Event.Type.ERROR, "w", "two\tfields\nand lines"));
        history.write(directory.resolve("history"));
        assertThat(History.read(directory.resolve("history")).events()).isEqualTo(history.events());
    }

    @Test
    void seedFixesTheSchedule() {
        Function<Long, List<Schedule.Round>> rounds =
                seed -> Stream.generate(new Schedule(seed, 3, List.of(), false)::next)
                        .limit(20)
                        .toList();
        assertThat(rounds.apply(1L)).isEqualTo(rounds.apply(1L)).isNotEqualTo(rounds.apply(2L));
        assertThat(rounds.apply(1L).stream().flatMap(round -> round.faults().stream()))
                .containsAll(Seat.FAULTS)
                .containsAll(Seat.CLOCK_FAULTS)
                .contains(Seat.KILL);
    }

    private String hold(String mode, long token, long from, long to) {
        String id = "hold" + holds++;
        add(from - 1, Event.Type.ASKED, id);
        history.add(new Event(from, Event.Type.GRANTED, "w", id, "name", mode, token));
        add(to, Event.Type.VALID, id);
        return id;
    }

    private void add(long time, Event.Type type, String hold) {
        history.add(new Event(time, type, "w", hold, "", "", 0));
    }

    private List<Violation.Kind> kinds() {
        Checker checker = new Checker(Duration.ofNanos(100), Duration.ofNanos(1000));
        return checker.check(history).stream().map(Violation::kind).toList();
    }
}
