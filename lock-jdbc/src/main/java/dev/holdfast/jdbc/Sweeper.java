package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Step.Row;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;

/**
 * Removes the lock rows that releases leave, and what crashed clients left in any namespace. It works a batch at a time,
 * between the lane's other work. Exclusion never depends on it.
 */
final class Sweeper {
    /** A sweep reads all claims only when it knows of dead ones, or this seldom. */
    private static final int SWEEPS_PER_SCAN = 60;

    private static final Duration TIDY_DELAY = Duration.ofMillis(100);
    private static final Duration LONGEST_PERIOD = Duration.ofSeconds(5);
    private static final Map<String, ?> A_BATCH = Map.of("most", JdbcStore.BATCH);

    private final Database database;
    private final Lane lane;
    private final long period;
    private final Set<String> untidy = new HashSet<>();

    /** The untidy names that this client has claimed again. Their next release brings them up anew. */
    private final Set<String> reclaimed = new HashSet<>();

    private int sweepsUntilScan;

    Sweeper(Database database, Lane lane, Duration lease) {
        this.database = database;
        this.lane = lane;
        this.period = Math.min(lease.toNanos() / 2, LONGEST_PERIOD.toNanos());
    }

    void start() {
        lane.repeat(this::sweep, period);
    }

    /** Makes the next sweep look for dead claims. Call it on the lane. */
    void expectDeadClaims() {
        sweepsUntilScan = 0;
    }

    /** Notes names whose lock rows may have outlasted their claims. A busy name is looked at once for many releases. */
    void tidySoon(Collection<String> keys) {
        if (untidy.isEmpty() && !keys.isEmpty()) {
            Future<?> _ = lane.schedule(this::tidy, TIDY_DELAY.toNanos());
        }
        untidy.addAll(keys);
        keys.forEach(reclaimed::remove);
    }

    /** Notes that this client is adding a claim, so that the name's lock row is still needed. */
    void claiming(String key) {
        if (isUntidy(key)) {
            reclaimed.add(key);
        }
    }

    /** Whether this client lately found the name contended. */
    boolean isUntidy(String key) {
        return untidy.contains(key);
    }

    void tidy() throws SQLException {
        untidy.removeAll(reclaimed);
        List<String> keys = List.copyOf(untidy);
        untidy.clear();
        reclaimed.clear();
        try {
            for (List<String> some : JdbcStore.batches(keys)) {
                database.run("remove-unused-names", Map.of("names", some));
            }
        } catch (SQLException e) {
            expectDeadClaims();
            throw e;
        }
    }

    /** Removes claims by id. Any thread may call it. */
    void removeSoon(List<String> ids) {
        for (List<String> some : JdbcStore.batches(ids)) {
            lane.execute(() ->
                    remove(database.run("claims-by-id", Map.of("ids", some)).rows()));
        }
    }

    private void sweep() throws SQLException {
        List<String> expired = database.run("expired-sessions", A_BATCH).texts();
        if (!expired.isEmpty()) {
            database.run("end-expired-sessions", Map.of("ids", expired));
            expectDeadClaims();
        }
        if (--sweepsUntilScan < 0) {
            sweepsUntilScan = SWEEPS_PER_SCAN;
            sweepClaims("");
        }
        sweepRecords();
    }

    private void sweepClaims(String after) throws SQLException {
        List<Row> dead = database.run("dead-claims", Map.of("after", after, "most", JdbcStore.BATCH))
                .rows();
        remove(dead);
        if (dead.size() == JdbcStore.BATCH) {
            lane.execute(() -> sweepClaims(dead.get(dead.size() - 1).text(0)));
        } else {
            List<String> unused = database.run("unused-names", A_BATCH).texts();
            tidySoon(unused);
            if (unused.size() == JdbcStore.BATCH) {
                expectDeadClaims();
            }
        }
    }

    private void sweepRecords() throws SQLException {
        List<String> expired = database.run("expired-records", A_BATCH).texts();
        if (!expired.isEmpty()) {
            Step deleted = database.run("delete-expired-records", Map.of("names", expired));
            if (deleted.changed() > 0 && expired.size() == JdbcStore.BATCH) {
                lane.execute(this::sweepRecords);
            }
        }
    }

    private void remove(List<Row> idsAndKeys) throws SQLException {
        if (!idsAndKeys.isEmpty()) {
            Columns dead = new Columns();
            idsAndKeys.forEach(row -> dead.add(row.text(0), row.text(1)));
            database.run(List.of(
                    database.step("order-removal", dead.values()), database.step("remove-claims", dead.values())));
            tidySoon(dead.keys());
        }
    }
}
