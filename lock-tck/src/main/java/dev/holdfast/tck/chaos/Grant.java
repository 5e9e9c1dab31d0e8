package dev.holdfast.tck.chaos;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * What a history shows of one hold on one name.
 *
 * @param event its {@code GRANTED} event
 * @param asked a time before the grant
 * @param validUntil the last time at which it was seen valid; {@link #NEVER} if it was not
 * @param closed when its holder began to close it; {@link #NEVER} if it did not
 */
record Grant(Event event, long asked, long validUntil, long closed) {
    static final long NEVER = Long.MIN_VALUE;

    /** The grants, oldest first. */
    static List<Grant> in(List<Event> events) {
        Map<Event.Type, Map<String, Long>> times = new EnumMap<>(Event.Type.class);
        for (Event event : events) {
            times.computeIfAbsent(event.type(), type -> new HashMap<>()).put(event.hold(), event.time());
        }
        BiFunction<Event.Type, Event, Long> time =
                (type, grant) -> times.getOrDefault(type, Map.of()).getOrDefault(grant.hold(), NEVER);
        return events.stream()
                .filter(event -> event.type() == Event.Type.GRANTED)
                .map(event -> new Grant(
                        event,
                        time.apply(Event.Type.ASKED, event),
                        time.apply(Event.Type.VALID, event),
                        time.apply(Event.Type.CLOSED, event)))
                .toList();
    }

    long granted() {
        return event.time();
    }

    long token() {
        return event.token();
    }

    boolean wasValid() {
        return validUntil != NEVER;
    }

    boolean isShared() {
        return event.mode().equals("shared");
    }

    boolean isExclusive() {
        return !isShared() && !event.mode().startsWith("permit/");
    }

    /** The N of {@code permit/N} or {@code once/N}. */
    int number() {
        return Integer.parseInt(event.mode().substring(event.mode().indexOf('/') + 1));
    }

    /**
     * Whether this certainly came after a conflicting grant. A worker may be paused between a grant and its record of
     * it, so that record's time proves the order only if the hold was still valid afterwards.
     */
    boolean follows(Grant other) {
        return other.granted() < (wasValid() ? granted() : asked);
    }

    @Override
    public String toString() {
        return event.hold() + " (" + event.mode() + " on " + event.name() + ", token " + token() + ", granted at "
                + granted() + (wasValid() ? ", valid until " + validUntil : ", never seen valid") + ")";
    }
}
