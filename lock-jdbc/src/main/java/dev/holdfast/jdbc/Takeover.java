package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Step.Row;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Watches tables from which another server last granted, before this one takes them over.
 *
 * <p>After a failover their sessions lapse. On a second node of Galera, or on a replica that takes writes, they go on being
 * renewed. Taking over would then end the other server's holds, and its clients would take the tables back. The time spent
 * watching counts towards the grace, so a failover takes no longer for it.
 */
final class Takeover {
    /** How soon after the end of its grace the other server's first session appears. */
    private static final long FIRST_SESSION_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Sessions could come and go unseen in a longer gap between two looks. */
    private static final long LONGEST_GAP_NANOS = TimeUnit.SECONDS.toNanos(6);

    private final String from;
    private final long serverChanges;
    private final long start = System.nanoTime();
    private final Map<String, String> expiries = new HashMap<>();
    private final long watch;
    private final long grace;
    private long lastLook = start;

    /**
     * Starts to watch.
     *
     * @param sessions each one's id, expiry, microseconds left and lease in milliseconds
     * @param othersGrace what is left of the other server's own grace; negative if it has ended
     */
    Takeover(String from, long serverChanges, List<Row> sessions, Duration othersGrace, Duration leastGrace) {
        this.from = from;
        this.serverChanges = serverChanges;
        long longestLease = 0;
        long longestLeft = Math.min(othersGrace.toNanos(), leastGrace.toNanos()) + FIRST_SESSION_NANOS;
        for (Row session : sessions) {
            expiries.put(session.text(0), session.text(1));
            long lease = TimeUnit.MILLISECONDS.toNanos(session.number(3));
            longestLease = Math.max(longestLease, lease);
            longestLeft = Math.max(longestLeft, Math.min(lease, TimeUnit.MICROSECONDS.toNanos(session.number(2))));
        }
        watch = longestLeft;
        grace = Math.max(leastGrace.toNanos(), longestLease);
    }

    /** Whether this watch still applies. */
    boolean covers(String stored, long changes) {
        return from.equals(stored) && serverChanges == changes && System.nanoTime() - lastLook < LONGEST_GAP_NANOS;
    }

    /** Says whether the tables may be taken over now, and fails if a session has been opened or renewed. */
    boolean isDue(List<Row> sessions) throws SQLException {
        lastLook = System.nanoTime();
        for (Row session : sessions) {
            if (!session.text(1).equals(expiries.get(session.text(0)))) {
                throw Fault.secondWriter();
            }
        }
        return lastLook - start >= watch;
    }

    /** How long this server must still grant nothing. */
    Duration left() {
        return Duration.ofNanos(Math.max(1, Math.max(watch, grace) - (lastLook - start)));
    }
}
