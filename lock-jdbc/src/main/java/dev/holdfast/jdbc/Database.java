package dev.holdfast.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs transactions at READ COMMITTED. Each is a fixed list of statements, with no decision of the client's between
 * them, so it is one round trip and a client that freezes holds no row. Only a MySQL connection that refuses
 * multi-statement queries needs more; the server then ends a transaction that is idle for a second.
 */
final class Database {
    private static final int MOST_ATTEMPTS = 20;
    private static final long BACKOFF_NANOS = 200_000;
    private static final int SYNTAX_ERROR = 1064;

    private final Connections connections;
    private final Dialect dialect;
    private final boolean together;
    private final boolean pooled;
    private final Step.Tuning tuning;

    /** Finds out what the connections lead to. */
    static Database over(Connections connections) throws SQLException {
        return connections.use(connection -> {
            Dialect dialect = connections instanceof OwnPool ? Dialect.ofOwn(connection) : Dialect.of(connection);
            if (!dialect.isPostgres()) {
                return new Database(connections, dialect, takesManyStatements(connection), false);
            }
            PostgresDriver.refuseSimpleQueries(connection);
            return new Database(connections, dialect, true, PostgresDriver.isBehindPooler(connection));
        });
    }

    Database(Connections connections, Dialect dialect, boolean together, boolean pooled) {
        this.connections = connections;
        this.dialect = dialect;
        this.together = together;
        this.pooled = pooled;
        this.tuning = pooled ? PostgresDriver::keepUnnamed : Step.Tuning.NONE;
    }

    Dialect dialect() {
        return dialect;
    }

    boolean takesOneRoundTrip() {
        return together;
    }

    /** Whether a pooler such as PgBouncer may give each transaction another server connection. */
    boolean isBehindPooler() {
        return pooled;
    }

    Step step(String name, Map<String, ?> values) {
        return dialect.step(name, values);
    }

    /** Runs one entry as a transaction. */
    Step run(String name, Map<String, ?> values) throws SQLException {
        Step step = step(name, values);
        run(List.of(step));
        return step;
    }

    /** Runs steps as one transaction. */
    void run(List<Step> steps) throws SQLException {
        runEach(List.of(steps));
    }

    /**
     * Runs transactions one after the other, and all again if one loses a deadlock. So only the last that writes may be
     * unfit to repeat. The results count only once it returns.
     */
    void runEach(List<List<Step>> transactions) throws SQLException {
        List<Step> steps = new ArrayList<>();
        for (int i = 0; i < transactions.size(); i++) {
            List<Step> transaction = transactions.get(i);
            if (commitsByItself(transaction, i == transactions.size() - 1)) {
                steps.addAll(transaction);
            } else {
                steps.add(dialect.step("begin"));
                steps.addAll(transaction);
                steps.add(dialect.step("commit"));
            }
        }
        for (int attempt = 1; ; attempt++) {
            try {
                connections.use(connection -> transact(connection, steps));
                return;
            } catch (SQLException e) {
                if (Fault.of(e) == Fault.BLOCKED) {
                    endFrozenRivals(e);
                }
                if (Fault.of(e) != Fault.CONFLICT || attempt == MOST_ATTEMPTS) {
                    throw e;
                }
                LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(attempt * BACKOFF_NANOS));
            }
        }
    }

    void createTables() throws SQLException {
        connections.use(connection -> {
            dialect.create("schema", connection);
            return true;
        });
    }

    /** In autocommit, MySQL commits each statement, and PostgreSQL all that are left at the end of a round trip. */
    private boolean commitsByItself(List<Step> transaction, boolean last) {
        int statements = 0;
        for (Step step : transaction) {
            statements += step.size();
        }
        return dialect.configuresConnections() && (dialect.isPostgres() ? last : statements == 1);
    }

    private boolean transact(Connection connection, List<Step> steps) throws SQLException {
        try {
            return send(connection, steps);
        } catch (SQLException e) {
            try {
                send(connection, List.of(dialect.step("rollback")));
            } catch (SQLException broken) {
                throw Fault.of(e).keepsConnection() ? broken : e;
            }
            throw e;
        }
    }

    private boolean send(Connection connection, List<Step> steps) throws SQLException {
        if (together) {
            Step.runTogether(connection, tuning, steps);
        } else {
            for (Step step : steps) {
                step.run(connection, tuning);
            }
        }
        return true;
    }

    private void endFrozenRivals(SQLException blocked) {
        try {
            connections.use(connection -> dialect.step("end-frozen").run(connection, tuning));
        } catch (SQLException e) {
            blocked.addSuppressed(e);
        }
    }

    private static boolean takesManyStatements(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("DO 1; DO 2");
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != SYNTAX_ERROR) {
                throw e;
            }
            return false;
        }
    }
}
