package dev.holdfast.engine;

import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that one client has and wants of one name. It exists only while there is some. Apart from the two look-ups for
 * re-entry, it runs inside the guard.
 *
 * <p>When a holder leaves within the grant's turn, the grant passes to the first waiter. Waking a thread takes longer
 * than most holds, so a parked waiter is only offered the grant, and a thread that is already running may take it first.
 * That can happen {@link #MOST_OVERTAKES} times in a row, and then the waiter is given it outright.
 */
final class Line {
    private static final int MOST_OVERTAKES = 16;

    final Route route;
    final Name name;
    List<Grant> grants = List.of();
    private @Nullable Party queue;
    private @Nullable Party attempts;
    private @Nullable Set<Party> fair;
    private @Nullable Grant offer;
    private int overtakes;
    private long rivalSeenAt;
    private volatile @Nullable Tenure writer;
    private volatile @Nullable Map<Thread, Tenure> readers;

    Line(Route route, Name name, long before) {
        this.route = route;
        this.name = name;
        this.rivalSeenAt = before - 1;
    }

    @Nullable
    Tenure writer(Thread thread) {
        Tenure current = writer;
        return current != null && current.owner == thread ? current : null;
    }

    @Nullable
    Tenure reader(Thread thread) {
        Map<Thread, Tenure> current = readers;
        return current == null ? null : current.get(thread);
    }

    void remember(Tenure tenure) {
        if (tenure.owner != null && tenure.ask.mode().isExclusive()) {
            writer = tenure;
        } else if (tenure.owner != null && tenure.ask.mode().isShared()) {
            Map<Thread, Tenure> current = readers;
            if (current == null) {
                current = new ConcurrentHashMap<>();
                readers = current;
            }
            current.put(tenure.owner, tenure);
        }
    }

    void forget(Tenure tenure) {
        Map<Thread, Tenure> current = readers;
        if (writer == tenure) {
            writer = null;
        } else if (current != null && tenure.owner != null) {
            current.remove(tenure.owner, tenure);
        }
    }

    void join(Waiter waiter) {
        if (!waiter.ask.fair() && takeOffer(waiter)) {
            overtakes++;
            return;
        }
        Party party = partyFor(waiter);
        party.add(waiter);
        party.advance();
    }

    private Party partyFor(Waiter waiter) {
        if (!waiter.waits) {
            attempts = attempts == null ? new Party(this, false) : attempts;
            return attempts;
        }
        if (!waiter.ask.fair()) {
            queue = queue == null ? new Party(this, true) : queue;
            return queue;
        }
        fair = fair == null ? new LinkedHashSet<>() : fair;
        Party own = new Party(this, true);
        fair.add(own);
        return own;
    }

    /** The first waiter has woken for its offer. */
    void accept(Waiter waiter) {
        if (queue != null && waiter.equals(queue.head()) && takeOffer(waiter)) {
            overtakes = 0;
        }
        advance();
    }

    private boolean takeOffer(Waiter waiter) {
        Grant grant = offer;
        if (grant == null || !grant.mode().equals(waiter.ask.mode()) || !grant.canPass(route.scheduler.nanoTime())) {
            return false;
        }
        offer = null;
        grant.give(waiter);
        return true;
    }

    void add(Grant grant) {
        grants = Few.with(grants, grant);
    }

    /** A grant has no holder left. */
    void vacated(Grant grant, CompletableFuture<Void> done) {
        Waiter head = queue == null ? null : queue.head();
        if (head != null && !(head.ask.mode().isShared() && grant.mode().isShared())) {
            sawRival();
        }
        passOrRelease(grant, done);
        advanceParties();
    }

    private void passOrRelease(Grant grant, CompletableFuture<Void> done) {
        Waiter head = queue == null ? null : queue.head();
        if (head == null || !head.ask.mode().equals(grant.mode()) || !grant.canPass(route.scheduler.nanoTime())) {
            grants = Few.without(grants, grant);
            grant.release(done);
            return;
        }
        if (offer == null && overtakes < MOST_OVERTAKES && head.offer()) {
            offer = grant;
        } else {
            overtakes = 0;
            grant.give(head);
        }
        route.guard.later(() -> done.complete(null));
    }

    /** Looks again at everything, after a change to the waiters or the grants. */
    void advance() {
        Grant offered = offer;
        if (offered != null) {
            offer = null;
            passOrRelease(offered, new CompletableFuture<>());
        }
        advanceParties();
    }

    private void advanceParties() {
        if (queue != null) {
            queue.advance();
        }
        if (attempts != null) {
            attempts.advance();
        }
        retireIfIdle();
    }

    void drop(Party party) {
        if (party == queue) {
            queue = null;
        } else if (party == attempts) {
            attempts = null;
        } else if (fair != null && fair.remove(party) && fair.isEmpty()) {
            fair = null;
        }
        retireIfIdle();
    }

    private void retireIfIdle() {
        if (queue == null && attempts == null && fair == null && grants.isEmpty()) {
            route.retire(this);
        }
    }

    /** Whether a waiter needs no claim yet, because this client has the lock and may pass it on. */
    boolean willPassTo(Waiter waiter) {
        if (waiter.party == queue && waiter.ask.mode().isExclusive()) {
            for (Grant grant : grants) {
                if (grant.mode().isExclusive() && grant.isPassable()) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Whether this client's own valid grants leave no room for {@code mode}. */
    boolean hasRival(Mode mode) {
        int permits = 0;
        for (Grant grant : grants) {
            Mode held = grant.mode();
            boolean conflicts = mode.isPermit() ? !held.isPermit() : !(mode.isShared() && held.isShared());
            if ((conflicts || (mode.isPermit() && mode.equals(held)))
                    && grant.ticket.isValid(route.scheduler.nanoTime())
                    && (conflicts || ++permits == mode.code())) {
                return true;
            }
        }
        return false;
    }

    void sawRival() {
        rivalSeenAt = route.scheduler.nanoTime();
    }

    boolean sawRivalSince(long time) {
        return rivalSeenAt - time >= 0;
    }

    List<Waiter> waiters() {
        return Stream.concat(Stream.of(queue, attempts), fair == null ? Stream.empty() : fair.stream())
                .flatMap(party -> party == null ? Stream.empty() : party.waiters().stream())
                .toList();
    }
}
