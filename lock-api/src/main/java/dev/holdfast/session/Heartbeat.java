package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.store.StoreConnection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Renews all of a session's claims together, and re-checks its waiting ones. It runs in the engine loop. */
final class Heartbeat {
    private static final long MOST_RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long RECHECK_NANOS_PER_NAME = TimeUnit.MILLISECONDS.toNanos(1);

    /** Hears how each lane's renewal went. */
    interface Listener {
        /** Whether the store {@code answered} at all, and the {@code failure} if any claim was not renewed. */
        void renewed(boolean answered, @Nullable LockException failure);
    }

    private final StoreConnection connection;
    private final ClaimTable claims;
    private final Runnable onBeat;
    private final Listener listener;
    private final long interval;
    private long lastBeat;
    private long beatAt;
    private long recheckAt;

    Heartbeat(ClaimTable claims, Runnable onBeat, Listener listener) {
        this.connection = claims.connection();
        this.claims = claims;
        this.onBeat = onBeat;
        this.listener = listener;
        this.interval = connection.leaseNanos() / 5;
        this.lastBeat = connection.scheduler().nanoTime();
        this.beatAt = lastBeat + interval;
        this.recheckAt = lastBeat;
    }

    void tick(long now) {
        if (now - beatAt >= 0) {
            beat(now);
        }
        if (now - recheckAt >= 0) {
            recheck();
        }
    }

    /** Brings the next beat forward, after a failure or a reconnect, though not so far that beats pile up. */
    void hurry() {
        beatAt = lastBeat + interval / 4;
    }

    /** Counts the next beat from the start of a lease, which may be as old as a slow connect. */
    void follow(long validUntil) {
        long due = validUntil + connection.marginNanos() - connection.leaseNanos() + interval;
        if (due - beatAt < 0) {
            beatAt = due;
        }
    }

    /** Only a name's oldest waiting claim can be next. Many names are checked less often, to bound the load. */
    void recheck() {
        Set<Name> names = new HashSet<>();
        for (StoreClaim claim : claims.waiting()) {
            if (names.add(claim.name())) {
                claim.check();
            }
        }
        long usual = Math.min(connection.leaseNanos() / 10, MOST_RECHECK_NANOS);
        recheckAt =
                connection.loop().now() + Math.max(usual, Math.min(interval, names.size() * RECHECK_NANOS_PER_NAME));
    }

    private void beat(long now) {
        lastBeat = now;
        beatAt = now + interval;
        Map<Integer, List<StoreClaim>> lanes = new HashMap<>();
        for (StoreClaim claim : claims.all()) {
            claim.repeatRelease();
            if (claim.isRenewable()) {
                lanes.computeIfAbsent(connection.store().lane(claim.name()), lane -> new ArrayList<>())
                        .add(claim);
            }
        }
        for (List<StoreClaim> lane : lanes.values()) {
            List<Claim> stored = lane.stream().map(StoreClaim::stored).toList();
            connection.request(store -> store.renew(stored), (outcomes, failure) -> {
                if (failure == null) {
                    renewed(lane, outcomes);
                } else {
                    listener.renewed(false, failure);
                }
            });
        }
        onBeat.run();
    }

    private void renewed(List<StoreClaim> lane, List<Outcome> outcomes) {
        long now = connection.scheduler().nanoTime();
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
        listener.renewed(true, failure);
    }
}
