package dev.holdfast.zookeeper;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/**
 * Works out how long a session is sure to last. Only the leader expires sessions, one timeout after it last heard of
 * them, and only a confirmed write shows that there still was a leader that had not.
 *
 * <p>A standalone server hears of a request on arrival. A follower tells the leader only every half tick, which is at
 * most a quarter of the timeout, and may die first. So in an ensemble a write does not vouch for itself, but for the
 * requests that were answered a quarter of the timeout before it was sent. Connecting does reach the leader at once, so
 * a write also vouches for any moment before the current connection was made.
 *
 * <p>An observer may report through a follower, which takes another half tick. With observers, the delay is therefore a
 * whole tick: half the timeout, unless the tick is known to be shorter.
 */
final class SessionLease {
    private static final int SAMPLES_PER_TIMEOUT = 100;

    private record Contact(long sent, long answered) {}

    private final Deque<Contact> unreported = new ArrayDeque<>();
    private long beforeConnect;
    private long heardOf;
    private boolean standalone;
    private long observerDelay;

    /**
     * Starts with nothing proven.
     *
     * @param firstSeen a time before the session was asked for, unless it is {@code inherited} from the application
     */
    SessionLease(long firstSeen, boolean inherited) {
        this.beforeConnect = inherited ? firstSeen - TimeUnit.DAYS.toNanos(365) : firstSeen;
        this.heardOf = beforeConnect;
    }

    void standalone(boolean standalone) {
        this.standalone = standalone;
    }

    /** Sets the longest that a tick may be, where there are observers, and otherwise 0. */
    void observerDelay(long nanos) {
        observerDelay = nanos;
    }

    /** How long a contact may take to reach an ensemble's leader. */
    long reportDelay(long timeout) {
        return Math.clamp(observerDelay, timeout / 4, timeout / 2);
    }

    /** A server answered a request. */
    void answered(long sent, long now, long timeout) {
        Contact last = unreported.peekLast();
        if (!standalone && (last == null || sent - last.sent > timeout / SAMPLES_PER_TIMEOUT)) {
            unreported.add(new Contact(sent, now));
            if (unreported.size() > SAMPLES_PER_TIMEOUT) {
                unreported.remove();
            }
        }
    }

    /** A request failed with its connection, so the next connection is younger than it. */
    void connectionLost(long sent) {
        beforeConnect = later(beforeConnect, sent);
    }

    /** A write was confirmed. */
    void committed(long sent, long timeout) {
        heardOf = later(heardOf, standalone ? sent : beforeConnect);
        long reported = sent - reportDelay(timeout);
        while (!unreported.isEmpty() && unreported.element().answered - reported <= 0) {
            heardOf = later(heardOf, unreported.remove().sent);
        }
    }

    long expiresAt(long timeout) {
        return heardOf + timeout;
    }

    private static long later(long a, long b) {
        return a - b > 0 ? a : b;
    }
}
