package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Sessions.Session;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Renews any number of claims with one write, to the session, and one read of the session's ids. The read finds claims
 * that were deleted from outside, and strays: claims that landed after their release.
 */
final class Heartbeat {
    private final Database database;
    private final Sessions sessions;
    private final String idPrefix;
    private final Consumer<List<String>> onStrays;
    private final Set<String> expected = ConcurrentHashMap.newKeySet();

    Heartbeat(Database database, Sessions sessions, String clientId, Consumer<List<String>> onStrays) {
        this.database = database;
        this.sessions = sessions;
        this.idPrefix = clientId + ".";
        this.onStrays = onStrays;
    }

    /** Notes a claim before it is sent, so that it is never taken for a stray. */
    void expect(String id) {
        expected.add(id);
    }

    void forget(String id) {
        expected.remove(id);
    }

    List<Outcome> renew(List<Claim> claims) throws SQLException {
        Session session = sessions.renew();
        if (session == null) {
            claims.forEach(claim -> forget(claim.id()));
            return Collections.nCopies(claims.size(), Outcome.GONE);
        }
        Map<String, ?> mine = Map.of("low", idPrefix, "high", idPrefix + Keys.END, "session", session.id());
        Set<String> stored = new HashSet<>(database.run("session-claims", mine).texts());
        Outcome kept = new Outcome.Kept(session.validUntil());
        List<Outcome> outcomes = new ArrayList<>(claims.size());
        for (Claim claim : claims) {
            if (stored.contains(claim.id())) {
                outcomes.add(kept);
            } else {
                outcomes.add(Outcome.GONE);
                forget(claim.id());
            }
        }
        stored.removeIf(expected::contains);
        if (!stored.isEmpty()) {
            onStrays.accept(List.copyOf(stored));
        }
        return outcomes;
    }
}
