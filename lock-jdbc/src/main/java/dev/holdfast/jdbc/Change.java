package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Sessions.Session;
import dev.holdfast.jdbc.Step.Row;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The writes of one batch, in one round trip, or two side by side, however many claims there are. Releases commit apart
 * from new claims: together they could not take their lock rows in one order, and busy clients would deadlock.
 */
final class Change {
    private static final long LOCK_ROW = 1;
    private static final int WORTH_A_THREAD = 8;

    private final Database database;
    private final Columns removed = new Columns();
    private final Columns updated = new Columns();
    private final Columns departures = new Columns();
    private final NavigableMap<String, Claim> added = new TreeMap<>();
    private final Map<String, Front> won = new HashMap<>();
    private boolean rivalsExpected;
    private boolean evicts;
    private boolean contended;
    private boolean removalFailed;

    Change(Database database) {
        this.database = database;
    }

    /** Adds a claim: at most one for each name. */
    void add(Claim claim, String key) {
        added.put(key, claim);
    }

    void update(Claim claim, String key) {
        updated.add(claim, key);
        if (claim.mode().isShared()) {
            departures.add(claim.id(), key);
        }
    }

    void remove(Claim claim, String key) {
        removed.add(claim, key);
        departures.add(claim, key);
    }

    /** Removes another client's kept place. */
    void evict(String id, String key) {
        removed.add(id, key);
        departures.add(id, key);
        rivalsExpected = true;
        evicts = true;
    }

    /** Lets the wake-up share the removal's round trip. */
    void expectRivals() {
        rivalsExpected = true;
    }

    boolean adds() {
        return !added.isEmpty();
    }

    /** Commits a change that adds no claim. */
    void write() throws SQLException {
        write(null, null, null);
    }

    /**
     * Commits it all, except perhaps as {@link #removalFailed} says.
     *
     * @param session whom the added claims belong to; null if there are none
     * @param read a query to run afterwards
     * @param aside a lane with a connection to spare
     */
    void write(@Nullable Session session, @Nullable Step read, @Nullable Lane aside) throws SQLException {
        List<List<Step>> transactions = new ArrayList<>();
        Step removal = database.step(
                evicts ? "remove-places" : removed.size() == 1 ? "remove-claim" : "remove-claims", removed.values());
        if (removed.size() > 0) {
            transactions.add(
                    removed.size() == 1
                            ? List.of(removal)
                            : List.of(database.step("order-removal", removed.values()), removal));
        }
        if (updated.size() > 0) {
            transactions.add(List.of(database.step("update-claims", updated.values())));
        }
        // It runs after the commit, as a new claim's read does, so at least one of the two sees the other.
        Step wake = database.step("wake", departures.values());
        boolean canWake = wake.size() > 0 && departures.size() > 0;
        boolean wakesAtOnce = rivalsExpected || departures.size() > removed.size();
        if (canWake && wakesAtOnce) {
            transactions.add(List.of(wake));
        }
        Columns claims = new Columns();
        added.forEach((key, claim) -> claims.add(claim, key));
        Step addition = database.step(
                added.size() == 1 ? "add-claim" : "add-claims", claims.values(session == null ? "" : session.id()));
        if (session != null) {
            transactions.add(List.of(addition));
        }
        if (read != null) {
            transactions.add(List.of(read));
        }
        if (aside != null && transactions.size() == 2 && isWorthSplitting()) {
            runSideBySide(aside, transactions.get(0), transactions.get(1));
        } else if (!transactions.isEmpty()) {
            database.runEach(transactions);
        }
        if (session != null) {
            findWinners(addition.rows(), session);
        }
        contended = removal.changed() != 2 * removed.size();
        if (canWake && !wakesAtOnce && contended) {
            database.run(List.of(wake));
        }
    }

    /** Whether the claims were added, but the removal that ran beside them did not complete. */
    boolean removalFailed() {
        return removalFailed;
    }

    Set<String> addedNames() {
        return added.keySet();
    }

    /** The queues of the names whose lock rows were inserted, where the database says which those are. */
    Map<String, Front> wonNames() {
        return won;
    }

    /** The released names, if any of them kept its lock row. */
    List<String> contendedRemovals() {
        return contended ? removed.keys() : List.of();
    }

    /** A claim must follow the release of its own name. */
    private boolean isWorthSplitting() {
        return Math.min(removed.size(), added.size()) > 0
                && removed.size() + added.size() >= WORTH_A_THREAD
                && removed.keys().stream().noneMatch(added::containsKey);
    }

    /** The two can then share a flush, and use two of the server's cores. */
    private void runSideBySide(Lane aside, List<Step> removal, List<Step> addition) throws SQLException {
        CompletableFuture<Boolean> done = aside.call(() -> {
            database.run(removal);
            return true;
        });
        try {
            database.run(addition);
        } finally {
            removalFailed = !done.exceptionally(failure -> false).join();
        }
    }

    /** The rows are those written: each with an id, its sequence number, and the server's identity. */
    private void findWinners(List<Row> rows, Session session) {
        Set<String> firsts = new HashSet<>();
        Map<String, Long> sequences = new HashMap<>();
        for (Row row : rows) {
            long sequence = row.number(1);
            if (sequence == LOCK_ROW) {
                firsts.add(row.text(0));
            } else if (sequence > LOCK_ROW
                    && !row.isNull(2)
                    && row.text(2).equals(session.term().serverId())) {
                sequences.put(row.text(0), sequence);
            }
        }
        added.forEach((key, claim) -> {
            Long sequence = sequences.get(claim.id());
            if (sequence != null && firsts.contains(claim.id())) {
                long token = Outcome.Granted.tokenOf(session.term().tokenBase() + sequence);
                Front.Entry only = new Front.Entry(claim.id(), claim.mode(), token, session.id(), 0, "");
                won.put(key, new Front(List.of(only), true, null));
            }
        });
    }
}
