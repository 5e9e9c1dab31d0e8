package dev.holdfast.tck.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The part of the {@link Checker} that asks how long things took once the faults had ended. */
record Timeline(List<Event> events, List<Grant> grants) {
    void findOrphans(Duration takeover, Duration recovery, List<Violation> found) {
        Map<String, Long> deadlines = new HashMap<>();
        Set<String> unwanted = new HashSet<>();
        int faults = 0;
        for (Event event : events) {
            String worker = event.worker();
            switch (event.type()) {
                case FAULT -> {
                    faults++;
                    deadlines.clear();
                }
                case HEALED -> {
                    faults = 0;
                    unwanted.forEach(gone -> deadlines.putIfAbsent(gone, event.time() + recovery.toNanos()));
                }
                case KILLED, IDLE -> {
                    unwanted.add(worker);
                    boolean killed = event.type() == Event.Type.KILLED;
                    // A kill is itself a fault.
                    if (faults <= (killed ? 1 : 0)) {
                        deadlines.put(worker, event.time() + (killed ? takeover : recovery).toNanos());
                    }
                }
                case SEEN -> {
                    if (event.time() > deadlines.getOrDefault(worker, Long.MAX_VALUE)) {
                        deadlines.remove(worker);
                        found.add(new Violation(
                                Violation.Kind.ORPHAN, event.time(), worker + "'s claim on " + event.name()));
                    }
                }
                default -> {}
            }
        }
    }

    void findFailuresToRecover(Duration recovery, List<Violation> found) {
        Set<Event> valid =
                grants.stream().filter(Grant::wasValid).map(Grant::event).collect(Collectors.toSet());
        Set<String> working = new HashSet<>();
        Set<String> starved = new TreeSet<>();
        long healed = 0;
        for (Event event : events) {
            if (!starved.isEmpty() && event.time() - healed > recovery.toNanos()) {
                String evidence = starved + " had no valid hold for " + recovery.toMillis() + " ms after " + healed;
                found.add(new Violation(Violation.Kind.NO_RECOVERY, event.time(), evidence));
                starved.clear();
            }
            switch (event.type()) {
                case STARTED -> working.add(event.worker());
                case KILLED, IDLE -> {
                    working.remove(event.worker());
                    starved.remove(event.worker());
                }
                case FAULT -> starved.clear();
                case HEALED -> {
                    healed = event.time();
                    starved.addAll(working);
                }
                case GRANTED -> starved.removeIf(worker -> worker.equals(event.worker()) && valid.contains(event));
                default -> {}
            }
        }
    }

    List<Duration> takeovers() {
        List<Duration> times = new ArrayList<>();
        int faults = 0;
        for (Event event : events) {
            faults = event.type() == Event.Type.HEALED ? 0 : faults + (event.type() == Event.Type.FAULT ? 1 : 0);
            if (event.type() == Event.Type.KILLED && faults <= 1) {
                grants.stream()
                        .filter(grant -> grant.event().worker().equals(event.worker()) && grant.closed() == Grant.NEVER)
                        .filter(grant -> grant.event().mode().equals("exclusive"))
                        .flatMap(held -> successor(held, event.time()).stream())
                        .max(Comparator.comparingLong(Grant::granted))
                        .ifPresent(last -> times.add(Duration.ofNanos(last.granted() - event.time())));
            }
        }
        return times;
    }

    /** The next grant of the name, if it was asked for at the time of the kill: a later caller did not wait. */
    private Optional<Grant> successor(Grant held, long killed) {
        return grants.stream()
                .filter(next -> next.granted() > held.granted()
                        && next.event().name().equals(held.event().name()))
                .findFirst()
                .filter(next -> next.granted() > killed && next.asked() < killed);
    }
}
