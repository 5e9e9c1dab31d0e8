package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Sessions.Session;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Lets a client that takes a contended lock in a tight loop have a turn of several cycles, at one write a step, since a
 * hand-over to another client costs several cycles' time.
 *
 * <p>The release makes the claim's row a <em>kept place</em>, which holds nothing but stays at the head of the queue. The
 * next claim writes its own id into that row, and goes on with the row's tokens. Anyone may delete a kept place by its
 * id, and nobody behind it is granted before that, so the row's lock decides the race. Its owner deletes it if no claim
 * comes at once, a new rival that would be granted deletes it straight away, and waiters do when it has lapsed.
 *
 * <p>A place lapses with the turn, by the database's clock. A rival's removal of it survives a crash, and it
 * cannot be taken on a promoted replica. Only a claim that had to wait keeps its place: the lock row is then contended, and no release by id deletes it.
 *
 * <p>It belongs to the thread of its lane.
 */
final class Places {
    /** For how long a client may go on retaking. A hand-over then takes well under a tenth of the time. */
    static final Duration TURN = Duration.ofMillis(25);

    /** A client is in a tight loop if it comes back within this fraction of a turn. */
    private static final int MOMENTS_PER_TURN = 50;

    private record Place(Claim claim, long lastToken, long keptAt, long turnEnds) {}

    private final Database database;
    private final Sessions sessions;
    private final Heartbeat heartbeat;
    private final Sweeper sweeper;
    private final Lane lane;
    private final StoreConfig config;
    private final long turn;
    private final long moment;
    private final Map<String, Place> keptByKey = new HashMap<>();

    /** The claims that came straight after a release of their name, and then had to wait. */
    private final Set<String> eager = new HashSet<>();

    /** When the turn ends, for each claim that took a place. */
    private final Map<String, Long> turnEnds = new HashMap<>();

    private String lastLeft = "";
    private long lastLeftAt;
    private boolean watching;

    Places(
            Database database,
            Sessions sessions,
            Heartbeat heartbeat,
            Sweeper sweeper,
            Lane lane,
            StoreConfig config,
            Duration turn) {
        this.database = database;
        this.sessions = sessions;
        this.heartbeat = heartbeat;
        this.sweeper = sweeper;
        this.lane = lane;
        this.config = config;
        this.turn = turn.toNanos();
        this.moment = this.turn / MOMENTS_PER_TURN;
    }

    /** Answers a request by keeping or taking a place. Null means that it must go the ordinary way. */
    @Nullable
    Outcome apply(Request request, String key) throws SQLException {
        if (!request.inTurn()) {
            return null;
        }
        return request.action() == Request.Action.RELEASE ? keep(request, key) : take(request.claim(), key);
    }

    /** Whether a claim comes straight after this client's release of its name. */
    boolean follows(Request request, String key) {
        return request.inTurn() && key.equals(lastLeft) && config.nanoTime() - lastLeftAt < moment;
    }

    /** Notes that a claim which {@link #follows} a release has to wait. */
    void waitsEagerly(String id) {
        eager.add(id);
    }

    void left(String key) {
        lastLeft = key;
        lastLeftAt = config.nanoTime();
    }

    void forget(String id) {
        eager.remove(id);
        turnEnds.remove(id);
    }

    /** Adds to {@code change} the removal of a name's kept place, if it has one. */
    void giveUp(String key, Change change) {
        Place place = keptByKey.remove(key);
        if (place != null) {
            change.remove(place.claim, key);
        }
    }

    void giveUpAll() throws SQLException {
        giveUpOlderThan(0);
    }

    private @Nullable Outcome keep(Request release, String key) throws SQLException {
        Claim claim = release.claim();
        long now = config.nanoTime();
        long ends = eager.contains(claim.id()) ? now + turn : turnEnds.getOrDefault(claim.id(), now);
        Session session = sessions.current();
        if (ends - now <= 0 || session == null) {
            return null;
        }
        forget(claim.id());
        heartbeat.forget(claim.id());
        if (!write("keep-place", new Place(claim, release.lastToken(), now, ends), key, claim, session)) {
            return null;
        }
        left(key);
        keptByKey.put(key, new Place(claim, release.lastToken(), lastLeftAt, ends));
        watch();
        lane.expectCall();
        return Outcome.GONE;
    }

    private @Nullable Outcome take(Claim claim, String key) throws SQLException {
        Place place = keptByKey.get(key);
        if (place == null) {
            return null;
        }
        Session session = sessions.ensure();
        heartbeat.expect(claim.id());
        if (!write("take-place", place, key, claim, session)) {
            return null;
        }
        keptByKey.remove(key);
        if (sessions.current() == null) {
            throw new SQLException("The server changed while it took a claim");
        }
        turnEnds.put(claim.id(), place.turnEnds);
        lane.expectCall();
        long first = Outcome.Granted.tokenOf(sequenceOf(place.lastToken));
        return new Outcome.Granted(first, session.validUntil(), (int) (place.lastToken - first) + 1);
    }

    private boolean write(String entry, Place place, String key, Claim claim, Session session) throws SQLException {
        Map<String, ?> values = Map.of(
                "name", key,
                "seq", sequenceOf(place.lastToken) - session.term().tokenBase(),
                "old", place.claim.id(),
                "session", session.id(),
                "server", session.term().serverId(),
                "lifeMicros", (place.turnEnds - place.keptAt + moment) / 1000,
                "id", claim.id(),
                "details", claim.details());
        return database.run(entry, values).changed() == 1;
    }

    private static long sequenceOf(long token) {
        return token / Outcome.Granted.tokenOf(1);
    }

    /** One timer serves many cycles. */
    private void watch() {
        if (watching || keptByKey.isEmpty()) {
            return;
        }
        watching = true;
        long now = config.nanoTime();
        long oldest = 0;
        for (Place place : keptByKey.values()) {
            oldest = Math.max(oldest, now - place.keptAt);
        }
        Future<?> _ = lane.schedule(this::giveUpUnused, moment - oldest);
    }

    private void giveUpUnused() throws SQLException {
        watching = false;
        try {
            giveUpOlderThan(moment);
        } finally {
            watch();
        }
    }

    /** If this fails, the places lapse, and the heartbeat finds them as strays. */
    private void giveUpOlderThan(long age) throws SQLException {
        long now = config.nanoTime();
        Change change = new Change(database);
        for (Map.Entry<String, Place> kept : List.copyOf(keptByKey.entrySet())) {
            if (now - kept.getValue().keptAt >= age) {
                giveUp(kept.getKey(), change);
            }
        }
        change.expectRivals();
        change.write();
        sweeper.tidySoon(change.contendedRemovals());
    }
}
