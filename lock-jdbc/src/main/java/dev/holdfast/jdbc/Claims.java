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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The algorithm. A name's queue is its rows in {@code holdfast_claim}, in order of sequence.
 *
 * <p>A batch is one transaction. It first owns each name's row in {@code holdfast_lock}, by inserting or locking it, and
 * only then adds claims. So a name's sequence numbers are drawn in the order of their commits, and nobody can later
 * appear ahead of a claim. That makes a grant a fact about the queue, which {@link Turn} reads off it: it needs no write.
 *
 * <p>One thread uses it.
 */
final class Claims {
    private final Database database;
    private final StoreConfig config;
    private final Keys keys;
    private final Sessions sessions;
    private final Queues queues;
    private final Waiters waiters;
    private final Heartbeat heartbeat;

    Claims(
            Database database,
            StoreConfig config,
            Sessions sessions,
            Queues queues,
            Waiters waiters,
            Heartbeat heartbeat) {
        this.database = database;
        this.config = config;
        this.keys = new Keys(config.namespace());
        this.sessions = sessions;
        this.queues = queues;
        this.waiters = waiters;
        this.heartbeat = heartbeat;
    }

    List<Outcome> apply(List<Request> batch) throws SQLException {
        try {
            return decide(batch);
        } catch (SQLException e) {
            if (Fault.of(e) != Fault.BLOCKED || batch.size() == 1) {
                throw e;
            }
        }
        // Someone is sitting on one name's row, which must not fail the others.
        List<Outcome> outcomes = new ArrayList<>();
        for (Request request : batch) {
            try {
                outcomes.addAll(decide(List.of(request)));
            } catch (SQLException e) {
                outcomes.add(new Outcome.Failed(Fault.explain(e, config, false)));
            }
        }
        return outcomes;
    }

    private List<Outcome> decide(List<Request> batch) throws SQLException {
        Set<String> busy = busyTries(batch);
        Change change = new Change(database);
        Set<String> watched = new HashSet<>();
        for (Request request : batch) {
            Claim claim = request.claim();
            String key = keys.of(claim.name());
            if (request.action() == RELEASE) {
                heartbeat.forget(claim.id());
                waiters.remove(key, claim.id());
                change.remove(claim.id(), key);
            } else if (request.action() == UPDATE) {
                change.update(claim, key);
            } else if (adds(request) && !busy.contains(claim.id())) {
                change.add(claim, key);
            }
            if (request.action() == RELEASE ? waiters.any(key) : !busy.contains(claim.id())) {
                watched.add(key);
            }
        }
        List<Step> steps =
                change.steps(change.added().isEmpty() ? "" : sessions.ensure().id());
        change.added().forEach(heartbeat::expect);
        Queues.Query query = queues.query(watched);
        if (!watched.isEmpty()) {
            steps.add(query.step());
        }
        if (!steps.isEmpty()) {
            database.run(steps);
        }
        Map<String, Front> fronts = queues.fronts(query);

        List<Outcome> outcomes = new ArrayList<>(batch.size());
        for (Request request : batch) {
            String key = keys.of(request.claim().name());
            boolean gone =
                    request.action() == RELEASE || busy.contains(request.claim().id());
            outcomes.add(gone ? Outcome.GONE : answer(request, key, Objects.requireNonNull(fronts.get(key))));
        }
        fronts.forEach(waiters::look);
        return outcomes;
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
        return busy;
    }

    private Outcome answer(Request request, String key, Front front) {
        Claim claim = request.claim();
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
        if (turn instanceof Turn.Go) {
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
        return batch.stream()
                .filter(request -> request.action() == action)
                .map(Request::claim)
                .toList();
    }
}
