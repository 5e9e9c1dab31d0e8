package dev.holdfast.chaos;

import dev.holdfast.tck.chaos.Chaos;
import dev.holdfast.tck.chaos.Event;
import dev.holdfast.tck.chaos.Violation;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The two findings of the checker that break no promise, given what the run did to the servers. */
final class Allowances {
    private static final Set<String> LOSE_DATA = Set.of(Servers.REPLACE, Servers.MOVE, Servers.EVICT);
    private static final Pattern REFUSAL =
            Pattern.compile("\\w+: dev\\.holdfast\\.LockConfigException: .* has maxmemory-policy \\w+-lru");

    private Allowances() {}

    static Chaos.Result apply(Chaos.Result result) {
        List<Event> events = result.history().events();
        List<Violation> others = result.violations().stream()
                .filter(found -> !isRefusalOfEviction(found, events)
                        && !isForgottenPeriod(found, events, result.lease().toNanos()))
                .toList();
        return new Chaos.Result(result.history(), others, result.lease());
    }

    /** A client that connects while the policy evicts must refuse the server. One that never stops will not recover. */
    private static boolean isRefusalOfEviction(Violation found, List<Event> events) {
        return REFUSAL.matcher(found.evidence()).lookingAt()
                && events.stream()
                        .anyMatch(event -> isFault(event, Set.of(Servers.EVICT)) && event.time() < found.time());
    }

    /** A store that loses its data forgets run-once periods. Those of the workload are shorter than a lease. */
    private static boolean isForgottenPeriod(Violation found, List<Event> events, long leaseNanos) {
        if (found.kind() != Violation.Kind.RAN_TWICE) {
            return false;
        }
        boolean losing = false;
        for (Event event : events) {
            if (event.time() < found.time() && isFault(event, LOSE_DATA)) {
                losing = true;
            } else if (event.type() == Event.Type.HEALED && event.time() + leaseNanos < found.time()) {
                losing = false;
            }
        }
        return losing;
    }

    private static boolean isFault(Event event, Set<String> names) {
        return event.type() == Event.Type.FAULT && names.contains(event.name());
    }
}
