package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.spi.Mode;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Waiters for one name who share one claim at a time, in arrival order. The claim is for whoever is first when it is
 * granted, or for all the readers at the front who had arrived when it was made. It runs inside the guard.
 */
final class Party {
    private static final long FIRST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long MOST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    final Line line;
    private final boolean waits;
    private final Set<Waiter> waiters = new LinkedHashSet<>(2);
    private @Nullable Grant pending;
    private long cutoff;
    private long lastArrival;
    private boolean queued;
    private long backoff;
    private boolean backingOff;

    /** Why its last claim failed, until one is answered. */
    @Nullable
    LockException failure;

    Party(Line line, boolean waits) {
        this.line = line;
        this.waits = waits;
    }

    @Nullable
    Waiter head() {
        return waiters.isEmpty() ? null : waiters.iterator().next();
    }

    List<Waiter> waiters() {
        return List.copyOf(waiters);
    }

    /** Whether the store has said that a rival is ahead of its claim. */
    boolean isQueued() {
        return pending != null && queued;
    }

    void add(Waiter waiter) {
        waiter.party = this;
        waiter.arrival = ++lastArrival;
        waiters.add(waiter);
    }

    void remove(Waiter waiter) {
        waiter.party = null;
        waiters.remove(waiter);
    }

    /** A reader or a zero wait that came after the claim needs a later one: the store may know more by then. */
    private boolean isFor(Grant claim, Waiter waiter) {
        Mode mode = waiter.ask.mode();
        return mode.equals(claim.mode()) && (waiter.arrival <= cutoff || (waits && !mode.isShared()));
    }

    private @Nullable Waiter nextFor(Grant claim) {
        Waiter head = head();
        return head != null && isFor(claim, head) ? head : null;
    }

    /** Withdraws a claim that is no longer for the first waiter, and returns that withdrawal. */
    @Nullable
    CompletableFuture<Void> withdrawIfUnwanted() {
        if (pending == null || nextFor(pending) != null) {
            return null;
        }
        CompletableFuture<Void> withdrawal = new CompletableFuture<>();
        pending.release(withdrawal);
        pending = null;
        return withdrawal;
    }

    /** Makes the claim match the first waiter. */
    void advance() {
        Waiter head = head();
        while (!waits && head != null && line.hasRival(head.ask.mode())) {
            line.route.refuse(head, null);
            head = head();
        }
        var _ = withdrawIfUnwanted();
        if (head == null) {
            line.drop(this);
        } else if (pending == null && !backingOff && !line.willPassTo(head)) {
            cutoff = lastArrival;
            queued = false;
            pending = new Grant(this, head);
        }
    }

    void queued() {
        queued = true;
        answered();
        line.sawRival();
        for (Waiter head = head(); head != null && head.overtime; head = head()) {
            line.route.refuse(head, null);
        }
        advance();
    }

    void granted(Grant grant) {
        pending = null;
        answered();
        line.add(grant);
        Waiter next = nextFor(grant);
        while (next != null) {
            grant.give(next);
            next = grant.mode().isShared() ? nextFor(grant) : null;
        }
        advance();
        line.advance();
    }

    private void answered() {
        failure = null;
        backoff = 0;
    }

    /** The claim is over without a grant: busy, or failed for {@code cause}. */
    void denied(Grant claim, @Nullable LockException cause) {
        pending = null;
        failure = cause;
        if (!waits || cause instanceof LockConfigException) {
            for (Waiter next = nextFor(claim); next != null; next = nextFor(claim)) {
                line.route.refuse(next, cause);
            }
        } else {
            backOff();
        }
        advance();
    }

    private void backOff() {
        backoff = Math.min(MOST_BACKOFF_NANOS, Math.max(FIRST_BACKOFF_NANOS, 2 * backoff));
        backingOff = true;
        Scheduler scheduler = line.route.scheduler;
        scheduler.schedule(
                backoff / 2 + Math.floorMod(scheduler.random(), backoff / 2),
                () -> line.route.guard.run(() -> {
                    backingOff = false;
                    if (!waiters.isEmpty()) {
                        advance();
                    }
                }));
    }
}
