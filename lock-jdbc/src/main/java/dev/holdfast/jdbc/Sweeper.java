package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Step.Row;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Removes what crashed clients left, in any namespace, a batch at a time between the lane's other work. Exclusion never
 * depends on it.
 */
final class Sweeper {
    /** A sweep reads all claims only when it knows of dead ones, or this seldom. */
    private static final int SWEEPS_PER_SCAN = 60;

    private static final Duration LONGEST_PERIOD = Duration.ofSeconds(5);
    private static final Map<String, ?> A_BATCH = Map.of("most", JdbcStore.BATCH);

    private final Database database;
    private final Lane lane;
    private final long period;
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

    /** Removes claims by id. Any thread may call it. */
    void removeSoon(List<String> ids) {
        for (int from = 0; from < ids.size(); from += JdbcStore.BATCH) {
            List<String> some = ids.subList(from, Math.min(ids.size(), from + JdbcStore.BATCH));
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
            remove(database.run("unused-names", A_BATCH).rows());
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
            Change change = new Change(database);
            idsAndKeys.forEach(row -> change.remove(row.text(0), row.text(1)));
            database.run(change.steps(""));
        }
    }
}
