package dev.holdfast.tck.chaos;

import static java.util.stream.Collectors.groupingBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Judges a history. It uses nothing of the library, so a fault in the engine cannot hide itself here, and it reports
 * only what the events prove.
 *
 * @param takeover how long a dead worker's claim may last in a healthy store
 * @param recovery how long after faults end a worker may go without a lock, and an unwanted claim may stay
 */
public record Checker(Duration takeover, Duration recovery) {
    /** The violations, oldest first. */
    public List<Violation> check(History history) {
        List<Event> events = history.events();
        List<Grant> grants = Grant.in(events);
        List<Violation> found = new ArrayList<>();
        for (List<Grant> ofOneName : grants.stream()
                .collect(groupingBy(grant -> grant.event().name()))
                .values()) {
            List<Grant> valid = ofOneName.stream().filter(Grant::wasValid).toList();
            List<Grant> fenced =
                    ofOneName.stream().filter(grant -> grant.token() != 0).toList();
            findOverlaps(valid, found);
            findRepeatedJobs(valid, found);
            findFallingTokens(fenced, found);
            findStaleWrites(fenced, events, found);
        }
        Timeline timeline = new Timeline(events, grants);
        timeline.findOrphans(takeover, recovery, found);
        timeline.findFailuresToRecover(recovery, found);
        events.stream()
                .filter(event -> event.type() == Event.Type.ERROR)
                .forEach(event -> found.add(
                        new Violation(Violation.Kind.ERROR, event.time(), event.worker() + ": " + event.name())));
        found.sort(Comparator.comparingLong(Violation::time));
        return found;
    }

    /** For each kill with no other fault about, the time until the last of the dead worker's locks was granted again. */
    public static List<Duration> takeovers(History history) {
        List<Event> events = history.events();
        return new Timeline(events, Grant.in(events)).takeovers();
    }

    private static void findOverlaps(List<Grant> valid, List<Violation> found) {
        List<Grant> open = new ArrayList<>();
        for (Grant grant : valid) {
            open.removeIf(other -> other.validUntil() < grant.granted());
            boolean alike = open.stream()
                    .allMatch(other -> other.event().mode().equals(grant.event().mode()));
            int places = grant.isExclusive() || !alike ? 1 : grant.isShared() ? Integer.MAX_VALUE : grant.number();
            if (open.size() >= places) {
                found.add(new Violation(Violation.Kind.OVERLAP, grant.granted(), grant + " beside " + open));
            }
            open.add(grant);
        }
    }

    private static void findRepeatedJobs(List<Grant> valid, List<Violation> found) {
        List<Grant> runs = valid.stream()
                .filter(grant -> grant.event().mode().startsWith("once/"))
                .toList();
        for (int i = 1; i < runs.size(); i++) {
            Grant before = runs.get(i - 1);
            Grant run = runs.get(i);
            if (run.granted() < before.asked() + TimeUnit.MILLISECONDS.toNanos(before.number())) {
                found.add(new Violation(Violation.Kind.RAN_TWICE, run.granted(), run + " after " + before));
            }
        }
    }

    private static void findFallingTokens(List<Grant> grants, List<Violation> found) {
        // Only a grant that raised the highest token so far can be the best witness against a later one.
        List<Grant> highest = new ArrayList<>();
        List<Grant> highestExclusive = new ArrayList<>();
        for (Grant grant : grants) {
            if (grant.isExclusive() || grant.isShared()) {
                List<Grant> witnesses = grant.isShared() ? highestExclusive : highest;
                int i = witnesses.size() - 1;
                while (i >= 0 && !grant.follows(witnesses.get(i))) {
                    i--;
                }
                if (i >= 0 && grant.token() < witnesses.get(i).token() + (grant.isShared() ? 0 : 1)) {
                    found.add(new Violation(
                            Violation.Kind.FALLING_TOKEN, grant.granted(), grant + " after " + witnesses.get(i)));
                }
                raise(highest, grant);
            }
            if (grant.isExclusive()) {
                raise(highestExclusive, grant);
            }
        }
    }

    private static void raise(List<Grant> highest, Grant grant) {
        if (highest.isEmpty() || grant.token() > highest.get(highest.size() - 1).token()) {
            highest.add(grant);
        }
    }

    /** Replays the writes against a resource that takes any token that is not below the highest it has seen. */
    private static void findStaleWrites(List<Grant> grants, List<Event> events, List<Violation> found) {
        Map<String, Grant> byHold = new HashMap<>();
        grants.stream()
                .filter(Grant::isExclusive)
                .forEach(grant -> byHold.put(grant.event().hold(), grant));
        Grant accepted = null;
        for (Event event : events) {
            Grant writer = event.type() == Event.Type.WROTE ? byHold.get(event.hold()) : null;
            if (writer != null && (accepted == null || writer.token() >= accepted.token())) {
                if (accepted != null && accepted.follows(writer)) {
                    found.add(new Violation(
                            Violation.Kind.STALE_WRITE, event.time(), writer + " wrote over " + accepted));
                }
                accepted = writer;
            }
        }
    }
}
