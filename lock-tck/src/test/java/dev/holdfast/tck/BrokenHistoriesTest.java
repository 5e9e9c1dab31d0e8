package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.chaos.Checker;
import dev.holdfast.tck.chaos.Event;
import dev.holdfast.tck.chaos.History;
import dev.holdfast.tck.chaos.Violation;
import dev.holdfast.tck.chaos.Workload;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Proves that the chaos run's workload and checker can fail. */
class BrokenHistoriesTest {
    private static final Duration LEASE = Duration.ofMillis(500);
    private static final Checker CHECKER = new Checker(LEASE.plus(Time.SLACK), PATIENCE);

    private static final Map<Defect, Violation.Kind> EXPECTED = new EnumMap<>(Map.of(
            Defect.TRY_IGNORES_RIVALS, Violation.Kind.OVERLAP,
            Defect.EXPIRES_EARLY, Violation.Kind.OVERLAP,
            Defect.ONE_PERMIT_TOO_MANY, Violation.Kind.OVERLAP,
            Defect.TOKEN_RESETS, Violation.Kind.FALLING_TOKEN,
            Defect.NO_ROOM_FOR_HAND_OFFS, Violation.Kind.FALLING_TOKEN,
            Defect.NO_EXPIRY, Violation.Kind.ORPHAN));

    @TestFactory
    Stream<DynamicTest> checkerRejectsTheHistoryOfABrokenStore() {
        return EXPECTED.keySet().stream()
                .map(defect -> {
                    var run = Time.spawn(() -> play(defect, kinds -> kinds.contains(EXPECTED.get(defect)), 30));
                    return DynamicTest.dynamicTest(
                            defect + " shows " + EXPECTED.get(defect),
                            () -> assertThat(run.get())
                                    .as("violations of %s", defect)
                                    .contains(EXPECTED.get(defect)));
                })
                .toList()
                .stream();
    }

    @Test
    void sameStoreWithNoDefectHasNoViolation() throws Exception {
        assertThat(play(Defect.NONE, kinds -> false, 3)).isEmpty();
    }

    /** Cuts the workers off in turn, and at the end one of them for good. */
    private static List<Violation.Kind> play(Defect defect, Predicate<List<Violation.Kind>> enough, int rounds)
            throws Exception {
        History history = new History();
        Supplier<List<Violation.Kind>> kinds = () ->
                CHECKER.check(history).stream().map(Violation::kind).distinct().toList();
        try (Cleanup cleanup = new Cleanup()) {
            String namespace = Subject.unique();
            List<Tap> taps =
                    Stream.generate(() -> new Tap(new BrokenBackend())).limit(4).toList();
            LockClient last = null;
            for (Tap tap : taps) {
                last = cleanup.add(tap.builder()
                        .url(defect.url())
                        .lease(LEASE)
                        .namespace(namespace)
                        .build());
                cleanup.add(Workload.start(last, "w" + taps.indexOf(tap), taps.indexOf(tap), history::add));
                cleanup.add(tap::heal);
            }
            for (int round = 0; round < rounds && defect != Defect.NO_EXPIRY && !enough.test(kinds.get()); round++) {
                Tap tap = taps.get(round % taps.size());
                Thread.sleep(LEASE.toMillis() / 2);
                tap.impose(Fault.CUT);
                Thread.sleep(LEASE.toMillis() * 3 / 2);
                tap.heal();
            }
            if (!enough.test(kinds.get())) {
                crash(taps.get(0), last, history);
            }
            return kinds.get();
        }
    }

    private static void crash(Tap tap, LockClient observer, History history) throws Exception {
        Supplier<List<LockInfo>> claimed = () -> observer.list("").stream()
                .filter(lock -> Stream.concat(lock.holders().stream(), lock.waiters().stream())
                        .anyMatch(claimant -> claimant.thread().equals("w0")))
                .toList();
        Time.await(
                "the worker has a long claim",
                () -> claimed.get().stream().anyMatch(lock -> lock.name().equals("long")));
        tap.impose(Fault.CUT);
        history.add(Event.now(Event.Type.KILLED, "w0", ""));
        long killed = System.nanoTime();
        Time.await("its claims are gone or overdue", () -> {
            boolean overdue = Time.since(killed).compareTo(CHECKER.takeover()) > 0;
            Event seen = Event.now(Event.Type.SEEN, "w0", "");
            if (claimed.get().isEmpty()) {
                return true;
            }
            history.add(seen);
            return overdue;
        });
    }
}
