package dev.holdfast.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.tck.chaos.Chaos;
import dev.holdfast.tck.chaos.Event;
import dev.holdfast.tck.chaos.History;
import dev.holdfast.tck.chaos.Violation;
import dev.holdfast.tck.chaos.Violation.Kind;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class AllowancesTest {
    private static final String REFUSAL =
            "w1: dev.holdfast.LockConfigException: Redis at a:1 has maxmemory-policy volatile-lru, so it can evict";

    @Test
    void jobMayRunTwiceOnlyFromALossOfDataUntilALeaseAfterItsRound() {
        assertThat(List.of(99, 150, 209, 211))
                .filteredOn(time -> isAllowed(Servers.REPLACE, new Violation(Kind.RAN_TWICE, time, "")))
                .containsExactly(150, 209);
        assertThat(isAllowed(Servers.RESTART, new Violation(Kind.RAN_TWICE, 150, "")))
                .isFalse();
    }

    @Test
    void policyMayBeRefusedOnlyOnceItWasChanged() {
        assertThat(isAllowed(Servers.EVICT, new Violation(Kind.ERROR, 150, REFUSAL)))
                .isTrue();
        assertThat(isAllowed(Servers.EVICT, new Violation(Kind.ERROR, 99, REFUSAL)))
                .isFalse();
        assertThat(isAllowed(Servers.MOVE, new Violation(Kind.ERROR, 150, REFUSAL)))
                .isFalse();
    }

    @Test
    void lossOfDataExcusesNoOtherViolation() {
        assertThat(Kind.values())
                .filteredOn(kind -> isAllowed(Servers.EVICT, new Violation(kind, 150, "w1: other")))
                .containsExactly(Kind.RAN_TWICE);
    }

    /** The fault lasts from 100 to 200, and the lease is 10. */
    private static boolean isAllowed(String fault, Violation violation) {
        History history = new History();
        history.add(new Event(100, Event.Type.FAULT, "w1", "", fault, "", 0));
        history.add(new Event(200, Event.Type.HEALED, "", "", "", "", 0));
        return Allowances.apply(new Chaos.Result(history, List.of(violation), Duration.ofNanos(10)))
                .violations()
                .isEmpty();
    }
}
