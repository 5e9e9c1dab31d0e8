package dev.holdfast.jdbc;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * This client's lease: one row that keeps all its claims alive. A renewal updates the row only while it has not expired,
 * and a rival deletes it only once it has, so the row's lock decides their race. An id is never used again, so the
 * claims of a deleted session stay dead.
 */
final class Sessions {
    /**
     * A session as last confirmed.
     *
     * @param validUntil the clock reading before which no rival can end it
     */
    record Session(String id, Server.Term term, long validUntil) {}

    private final Database database;
    private final Server server;
    private final Requirements requirements;
    private final StoreConfig config;
    private final long leaseMs;
    private final AtomicReference<@Nullable Session> current = new AtomicReference<>();
    private long opened;

    Sessions(Database database, Server server, Requirements requirements, StoreConfig config) {
        this.database = database;
        this.server = server;
        this.requirements = requirements;
        this.config = config;
        this.leaseMs = config.lease().toMillis();
    }

    Duration lease() {
        return Duration.ofMillis(leaseMs);
    }

    @Nullable
    Session current() {
        Session session = current.get();
        return session != null && server.isCurrent(session.term) ? session : null;
    }

    /** Returns a session with half of its lease left, opening one if need be. One thread calls it. */
    Session ensure() throws SQLException {
        requirements.requireMet();
        Session session = current();
        if (session != null && session.validUntil - config.nanoTime() < lease().toNanos() / 2) {
            session = renew();
        }
        return session != null ? session : open();
    }

    /** Extends the session, and returns null if it has ended. */
    @Nullable
    Session renew() throws SQLException {
        Session session = current();
        if (session == null) {
            return null;
        }
        Session renewed = new Session(session.id, session.term, config.nanoTime() + lease().toNanos());
        if (!extend(session)) {
            abandon(session.id);
        }
        current.updateAndGet(now ->
                now != null && now.id.equals(renewed.id) && renewed.validUntil - now.validUntil > 0 ? renewed : now);
        return current();
    }

    /** Stops using a session that has ended, or that belongs to another server. */
    void abandon(String id) {
        current.updateAndGet(now -> now != null && now.id.equals(id) ? null : now);
    }

    void close() throws SQLException {
        Session session = current.getAndSet(null);
        if (session != null) {
            database.run("close-session", Map.of("id", session.id));
        }
    }

    private boolean extend(Session session) throws SQLException {
        try {
            return database.run("renew-session", Map.of("id", session.id)).changed() > 0;
        } catch (SQLException e) {
            if (Fault.of(e) != Fault.NO_TABLE) {
                throw e;
            }
            return false;
        }
    }

    private Session open() throws SQLException {
        Server.Term term = server.admit();
        opened++;
        Session session = new Session(config.clientId() + "-" + opened, term, config.nanoTime() + lease().toNanos());
        Map<String, ?> row = Map.of(
                "id", session.id, "leaseMs", leaseMs, "base", term.tokenBase(), "perSecond", Server.CLAIMS_PER_SECOND);
        if (term.graceLeft().isPositive() || database.run("open-session", row).changed() == 0) {
            throw new LockUnavailableException("Another server has taken over " + config + ". It grants nothing for "
                    + term.graceLeft().toMillis() + " ms more, until the holds that it may have missed have ended.");
        }
        current.set(session);
        return session;
    }
}
