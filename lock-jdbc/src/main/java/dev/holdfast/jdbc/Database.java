package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import dev.holdfast.jdbc.CurrentServer.Identity;
import dev.holdfast.spi.Name;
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

    /** The statements for the tables where they were last found. */
    private record Target(Tables tables, Statements statements) {
        Target(Tables tables) {
            this(tables, tables.dialect().statements().in(tables));
        }
    }

    private final Connections connections;
    private final CurrentServer server;
    private final TableSearch search;
    private final Dialect dialect;
    private final boolean together;
    private final boolean pooled;
    private final Step.Tuning tuning;
    private volatile Target target;

    /** Finds out what the connections lead to, and where the tables are. */
    static Database over(Connections connections, CurrentServer server, TableSearch search) throws SQLException {
        return connections.use(connection -> {
            Dialect dialect = connections instanceof OwnPool ? Dialect.ofOwn(connection) : Dialect.of(connection);
            if (dialect.isPostgres()) {
                PostgresDriver.refuseSimpleQueries(connection);
            }
            Tables tables = search.find(dialect, connection, dialect.oneOff());
            Step schema = dialect.step("schema", Map.of("schema", tables.schema()));
            if (schema.run(connection, dialect.oneOff()).rows().isEmpty()) {
                throw new LockConfigException(
                        "The schema " + Name.quote(tables.schema())
                                + " does not exist, or this account cannot see it. Create it, or set the key schema to another.");
            }
            return dialect.isPostgres()
                    ? new Database(connections, server, search, tables, true, PostgresDriver.isBehindPooler(connection))
                    : new Database(connections, server, search, tables, takesManyStatements(connection), false);
        });
    }

    Database(
            Connections connections,
            CurrentServer server,
            TableSearch search,
            Tables tables,
            boolean together,
            boolean pooled) {
        this.connections = connections;
        this.server = server;
        this.search = search;
        this.dialect = tables.dialect();
        this.together = together;
        this.pooled = pooled;
        this.tuning = pooled ? PostgresDriver::keepUnnamed : Step.Tuning.NONE;
        this.target = new Target(tables);
    }

    Tables tables() {
        return target.tables;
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
        return new Step(target.statements.get(name), values);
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
        List<Step> identities = new ArrayList<>();
        for (int i = 0; i < transactions.size(); i++) {
            List<Step> transaction = transactions.get(i);
            if (commitsByItself(transaction, i == transactions.size() - 1)) {
                steps.addAll(transaction);
            } else {
                steps.add(dialect.step("begin"));
                if (pooled) {
                    identities.add(dialect.step("identity"));
                    steps.add(identities.getLast());
                }
                steps.addAll(transaction);
                steps.add(dialect.step("commit"));
            }
        }
        for (int attempt = 1; ; attempt++) {
            try {
                connections.use(connection -> transact(connection, steps));
                for (Step identity : identities) {
                    server.answered(Identity.of(identity));
                }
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

    /** Looks for the tables again, as another server may have them elsewhere, and creates those that are absent. */
    void createTables() throws SQLException {
        target = new Target(connections.use(connection -> search.create(dialect, connection, tuning)));
    }

    /** Fails on a read-only server, and drops its connections: an account that may write there gets no error that would. */
    void refuseReadOnly() throws SQLException {
        Identity identity = connections.use(Identity::of);
        if (pooled) {
            server.answered(identity);
        }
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
