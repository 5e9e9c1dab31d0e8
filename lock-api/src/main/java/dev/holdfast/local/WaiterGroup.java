package dev.holdfast.local;

import dev.holdfast.LockException;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Waiters for one name who share one claim at a time, in arrival order. The claim is for whoever is first when it is
 * granted, or for all the readers at the front who had arrived when it was made. {@link LocalLock} changes it.
 */
final class WaiterGroup {
    private static final long FIRST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long MOST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final boolean waits;
    private final SequencedSet<Waiter> waiters = new LinkedHashSet<>(2);
    private @Nullable LocalClaim claim;
    private long lastArrivalBeforeClaim;
    private boolean behindRival;
    private long backoffNanos;
    private boolean backingOff;
    private @Nullable LockException failure;

    WaiterGroup(boolean waits) {
        this.waits = waits;
    }

    /** False for a group of single attempts. */
    boolean waits() {
        return waits;
    }

    @Nullable
    Waiter first() {
        return waiters.isEmpty() ? null : waiters.getFirst();
    }

    void add(Waiter waiter) {
        waiter.setGroup(this);
        waiters.add(waiter);
    }

    void remove(Waiter waiter) {
        waiter.setGroup(null);
        waiters.remove(waiter);
    }

    /**
     * The first waiter, if the group's latest claim serves it. A reader or an attempt that came after that claim needs a
     * later one: the store may know more by then.
     */
    @Nullable
    Waiter nextFor(LocalClaim latest) {
        Waiter first = first();
        boolean served = first != null
                && first.mode().equals(latest.mode())
                && (first.arrival() <= lastArrivalBeforeClaim
                        || (waits && !first.mode().isShared()));
        return served ? first : null;
    }

    /** Its claim that is not decided yet. */
    @Nullable
    LocalClaim claim() {
        return claim;
    }

    boolean needsClaim() {
        return claim == null && !backingOff;
    }

    void claimed(LocalClaim made, long lastArrival) {
        claim = made;
        lastArrivalBeforeClaim = lastArrival;
        behindRival = false;
    }

    /** Whether the store has said that a rival is ahead of its claim. */
    boolean isBehindRival() {
        return claim != null && behindRival;
    }

    /** Why its last claim failed, until one is answered. */
    @Nullable
    LockException failure() {
        return failure;
    }

    void claimQueued() {
        behindRival = true;
        failure = null;
        backoffNanos = 0;
    }

    void claimGranted() {
        claim = null;
        failure = null;
        backoffNanos = 0;
    }

    void claimWithdrawn() {
        claim = null;
    }

    void claimDenied(@Nullable LockException cause) {
        claim = null;
        failure = cause;
    }

    /** Makes no claim until {@link #endBackoff}, which is due after the time that this returns. */
    long startBackoff(long random) {
        backoffNanos = Math.clamp(2 * backoffNanos, FIRST_BACKOFF_NANOS, MOST_BACKOFF_NANOS);
        backingOff = true;
        return backoffNanos / 2 + Math.floorMod(random, backoffNanos / 2);
    }

    void endBackoff() {
        backingOff = false;
    }
}
