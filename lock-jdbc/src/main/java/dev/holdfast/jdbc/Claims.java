package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.spi.Request.Action.TRY;
import static dev.holdfast.spi.Request.Action.UPDATE;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.jdbc.Sessions.Session;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.Turn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The algorithm. A name in use has a lock row, and a row for each claim. The claims in order of sequence are its queue.
 *
 * <p>A claim first owns the lock row, by inserting or locking it, and only then draws its sequence number. So a name's
 * numbers are drawn in the order of their commits, and nobody can later appear ahead of a claim. That makes a grant a
 * fact about the queue, which {@link Turn} reads off it: it needs no write.
 *
 * <p>The lock row outlasts the name's claims, so the claim that inserts it has won without reading. Its release deletes
 * the row too, unless another claim has marked it contended. {@link Sweeper} deletes such a row later, under {@code
 * SELECT ... FOR UPDATE}, if no claim is left.
 *
 * <p>A request that comes alone may go by way of {@link Places}. One thread uses it.
 */
final class Claims {
    private final Database database;
    private final StoreConfig config;
    private final Keys keys;
    private final Sessions sessions;
    private final Queues queues;
    private final Waiters waiters;
    private final Heartbeat heartbeat;
    private final Sweeper sweeper;
    private final Places places;
    private final @Nullable Lane aside;

    Claims(
            Database database,
            StoreConfig config,
            Sessions sessions,
            Queues queues,
            Waiters waiters,
            Heartbeat heartbeat,
            Sweeper sweeper,
            Places places,
            @Nullable Lane aside) {
        this.database = database;
        this.config = config;
        this.keys = new Keys(config.namespace());
        this.sessions = sessions;
        this.queues = queues;
        this.waiters = waiters;
        this.heartbeat = heartbeat;
        this.sweeper = sweeper;
        this.places = places;
        this.aside = aside;
    }

    List<Outcome> apply(List<Request> batch) throws SQLException {
        if (batch.size() != 1) {
            return applyInOrder(batch);
        }
        Request request = batch.get(0);
        String key = keys.of(request.claim().name());
        boolean follows = places.follows(request, key);
        Outcome outcome = waiters.any(key) ? null : places.apply(request, key);
        if (outcome == null) {
            outcome = applyInOrder(batch).get(0);
        }
        if (request.action() == RELEASE) {
            places.left(key);
        } else if (follows && outcome instanceof Outcome.Kept) {
            places.waitsEagerly(request.claim().id());
        }
        return List.of(outcome);
    }

    private List<Outcome> applyInOrder(List<Request> batch) throws SQLException {
        Set<String> busy = busyTries(batch);
        Change change = new Change(database);
        Set<String> watched = new HashSet<>();
        for (Request request : batch) {
            if (!busy.contains(request.claim().id())) {
                plan(request, change, watched);
            }
        }
        Queues.Query query = queues.query(watched);
        try {
            change.write(change.adds() ? sessions.ensure() : null, watched.isEmpty() ? null : query.step(), aside);
        } catch (SQLException e) {
            if (Fault.of(e) == Fault.BLOCKED && batch.size() > 1) {
                return new ArrayList<>(batch.stream().map(this::applyAlone).toList());
            }
            throw e;
        }
        sweeper.tidySoon(change.contendedRemovals());

        Map<String, Front> fronts = queues.fronts(query);
        fronts.putAll(change.wonNames());
        List<String> unread = change.addedNames().stream()
                .filter(key -> !fronts.containsKey(key))
                .toList();
        if (!unread.isEmpty()) {
            fronts.putAll(queues.fronts(unread));
        }
        evictPlacesInTheWay(batch, fronts);
        List<Outcome> outcomes = new ArrayList<>(batch.size());
        for (Request request : batch) {
            if (request.action() != RELEASE) {
                outcomes.add(busy.contains(request.claim().id()) ? Outcome.GONE : answer(request, fronts));
            } else {
                outcomes.add(change.removalFailed() ? applyAlone(request) : Outcome.GONE);
            }
        }
        fronts.forEach(waiters::look);
        return outcomes;
    }

    /** Adds a request's write to {@code change}, and to {@code watched} a name whose queue will have to be read. */
    private void plan(Request request, Change change, Set<String> watched) {
        Claim claim = request.claim();
        String key = keys.of(claim.name());
        boolean read = true;
        places.giveUp(key, change);
        if (sweeper.isUntidy(key)) {
            change.expectRivals();
        }
        if (request.action() == RELEASE) {
            places.forget(claim.id());
            heartbeat.forget(claim.id());
            waiters.remove(key, claim.id());
            change.remove(claim, key);
            read = waiters.any(key);
        } else if (request.action() == UPDATE) {
            change.update(claim, key);
        } else if (adds(request)) {
            heartbeat.expect(claim.id());
            change.add(claim, key);
            sweeper.claiming(key);
            read = waiters.any(key) || sweeper.isUntidy(key);
        }
        if (read) {
            watched.add(key);
        }
    }

    /** The lock is free for a request that only a kept place is ahead of. */
    private void evictPlacesInTheWay(List<Request> batch, Map<String, Front> fronts) throws SQLException {
        Map<String, Front.KeptPlace> inTheWay = new HashMap<>();
        for (Request request : batch) {
            Claim claim = request.claim();
            String key = keys.of(claim.name());
            Front front = fronts.get(key);
            Front.KeptPlace place = front == null ? null : front.keptPlace();
            if (front != null && place != null) {
                int index = front.indexOf(claim.id());
                if (index >= 0 && front.turn(claim, index) instanceof Turn.Go) {
                    inTheWay.put(key, place);
                }
            }
        }
        if (!inTheWay.isEmpty()) {
            queues.evict(inTheWay);
            fronts.putAll(queues.fronts(inTheWay.keySet()));
        }
    }

    /** For when someone may be sitting on one name's row, which must not fail the others. */
    private Outcome applyAlone(Request request) {
        try {
            return applyInOrder(List.of(request)).get(0);
        } catch (SQLException e) {
            return new Outcome.Failed(Fault.explain(e, config, false));
        }
    }

    /** The ids of the tries that a read shows to be hopeless. They cost no commit, and never stand in the queue. */
    private Set<String> busyTries(List<Request> batch) throws SQLException {
        List<Claim> tries = claims(batch, TRY);
        if (tries.isEmpty()) {
            return Set.of();
        }
        Map<String, Front> fronts = queues.fronts(
                tries.stream().map(claim -> keys.of(claim.name())).distinct().toList());
        Set<String> leaving = new HashSet<>();
        claims(batch, RELEASE).forEach(claim -> leaving.add(keys.of(claim.name())));
        Set<String> busy = new HashSet<>();
        for (Claim claim : tries) {
            String key = keys.of(claim.name());
            Front front = Objects.requireNonNull(fronts.get(key));
            if (!leaving.contains(key) && front.indexOf(claim.id()) < 0 && front.turn(claim, -1) instanceof Turn.Wait) {
                busy.add(claim.id());
            }
        }
        return Set.copyOf(busy);
    }

    private Outcome answer(Request request, Map<String, Front> fronts) {
        Claim claim = request.claim();
        String key = keys.of(claim.name());
        Front front = Objects.requireNonNull(fronts.get(key));
        Session session = sessions.current();
        int index = front.indexOf(claim.id());
        if (session == null
                || (index < 0
                        ? front.whole()
                        : !front.entries().get(index).session().equals(session.id()))) {
            waiters.remove(key, claim.id());
            heartbeat.forget(claim.id());
            return adds(request)
                    ? new Outcome.Failed(new LockUnavailableException(
                            "This client's lease in " + config + " ended while it asked for " + claim.name()))
                    : Outcome.GONE;
        }
        if (request.action() == UPDATE) {
            return new Outcome.Kept(session.validUntil());
        }
        Turn turn = front.turn(claim, index);
        if (turn instanceof Turn.Mismatch mismatch) {
            return mismatch.outcome(claim.name());
        }
        if (turn instanceof Turn.Go && front.keptPlace() == null) {
            waiters.remove(key, claim.id());
            return new Outcome.Granted(front.entries().get(index).token(), session.validUntil());
        }
        waiters.add(key, claim.id());
        return new Outcome.Kept(session.validUntil());
    }

    private static boolean adds(Request request) {
        return request.action() == ENQUEUE || request.action() == TRY;
    }

    private static List<Claim> claims(List<Request> batch, Request.Action action) {
        List<Claim> claims = new ArrayList<>();
        for (Request request : batch) {
            if (request.action() == action) {
                claims.add(request.claim());
            }
        }
        return claims;
    }
}
