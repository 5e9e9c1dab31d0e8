package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Renews all of a session's claims together, and re-checks its waiting ones. It runs inside the guard. */
final class Heartbeat {
    private static final long MOST_RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long RECHECK_NANOS_PER_NAME = TimeUnit.MILLISECONDS.toNanos(1);

    private final Session session;
    private final Link link;
    private final Collection<StoreTicket> tickets;
    private final long interval;
    private long lastBeat;
    private long beatAt;
    private long recheckAt;

    Heartbeat(Session session, Collection<StoreTicket> tickets) {
        this.session = session;
        this.link = session.link;
        this.tickets = tickets;
        this.interval = link.leaseNanos / 5;
        this.lastBeat = link.scheduler.nanoTime();
        this.beatAt = lastBeat + interval;
        this.recheckAt = lastBeat;
    }

    void tick(long now) {
        if (now - beatAt >= 0) {
            beat(now);
        }
        if (now - recheckAt >= 0) {
            recheck(now);
        }
    }

    /** Brings the next beat forward, after a failure or a reconnect, though not so far that beats pile up. */
    void hurry() {
        beatAt = lastBeat + interval / 4;
    }

    /** Counts the next beat from the start of a lease, which may be as old as a slow connect. */
    void follow(long validUntil) {
        long due = validUntil + session.marginNanos - link.leaseNanos + interval;
        if (due - beatAt < 0) {
            beatAt = due;
        }
    }

    /** Only a name's oldest waiting claim can be next. Many names are checked less often, to bound the load. */
    void recheck(long now) {
        Set<Name> names = new HashSet<>();
        for (StoreTicket ticket : tickets) {
            if (ticket.isWaiting() && names.add(ticket.claim().name())) {
                ticket.check();
            }
        }
        long usual = Math.min(link.leaseNanos / 10, MOST_RECHECK_NANOS);
        recheckAt = now + Math.max(usual, Math.min(interval, names.size() * RECHECK_NANOS_PER_NAME));
    }

    private void beat(long now) {
        lastBeat = now;
        beatAt = now + interval;
        Map<Integer, List<StoreTicket>> lanes = new HashMap<>();
        for (StoreTicket ticket : tickets) {
            ticket.echo();
            if (ticket.isRenewable()) {
                lanes.computeIfAbsent(link.store.lane(ticket.claim().name()), lane -> new ArrayList<>())
                        .add(ticket);
            }
        }
        for (List<StoreTicket> lane : lanes.values()) {
            List<Claim> claims = lane.stream().map(StoreTicket::claim).toList();
            session.guard.later(() -> Stages.onDone(
                    link.call(store -> store.renew(claims)),
                    (outcomes, error) -> session.guard.run(() -> {
                        if (error == null) {
                            renewed(lane, outcomes);
                        } else {
                            session.renewalFailed(link.failure(error));
                        }
                    })));
        }
        session.watch.read();
    }

    private void renewed(List<StoreTicket> lane, List<Outcome> outcomes) {
        long now = link.scheduler.nanoTime();
        LockException failure = null;
        for (int i = 0; i < lane.size(); i++) {
            Outcome outcome = outcomes.get(i);
            if (outcome instanceof Outcome.Kept kept) {
                lane.get(i).extend(kept.expiresAt(), now);
            } else if (outcome instanceof Outcome.Failed failed) {
                failure = failed.cause();
            } else if (outcome instanceof Outcome.Gone) {
                lane.get(i).vanished();
            }
        }
        session.renewed(now);
        if (failure != null) {
            session.renewalFailed(failure);
        }
    }
}
