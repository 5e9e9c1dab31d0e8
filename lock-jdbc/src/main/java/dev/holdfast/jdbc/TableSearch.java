package dev.holdfast.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.holdfast.LockConfigException;
import dev.holdfast.jdbc.Step.Row;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds the schema of a set of tables, so that clients agree on it whatever schema their connections are in.
 *
 * <p>On PostgreSQL, every schema of the database is a candidate, and only the URL can choose among several. On MySQL a
 * schema is a database, and a server's databases are separate stores, so the candidates are the URL's and the connection's.
 *
 * @param schema the configured one, which ends the search
 */
record TableSearch(Kind kind, @Nullable String schema, String prefix) {
    private static final int MAX_SCHEMA_BYTES = 63;

    /** What is searched for. */
    enum Kind {
        STORE("lock", "schema", "the key schema on every client"),
        FENCE("fence", "fence", "SqlFence.table");

        private final String firstTable;
        private final String file;
        private final String setting;

        Kind(String firstTable, String file, String setting) {
            this.firstTable = firstTable;
            this.file = file;
            this.setting = setting;
        }
    }

    TableSearch {
        if (!prefix.matches("[a-z_][a-z0-9_]{0,39}")) {
            throw new LockConfigException("The table-prefix " + Name.quote(prefix)
                    + " must be 1 to 40 lower-case letters, digits and underscores, and not start with a digit.");
        }
        if (schema != null && (!schema.matches("\\P{Cc}+") || schema.getBytes(UTF_8).length > MAX_SCHEMA_BYTES)) {
            throw new LockConfigException("The schema " + Name.quote(schema) + " must be 1 to " + MAX_SCHEMA_BYTES
                    + " bytes long, with no control character.");
        }
    }

    static TableSearch of(StoreConfig config) {
        String prefix = Objects.requireNonNullElse(config.option(JdbcBackend.TABLE_PREFIX), Tables.DEFAULT_PREFIX);
        return new TableSearch(Kind.STORE, config.option(JdbcBackend.SCHEMA), prefix);
    }

    /** Where the tables are, or else where they are to be created. */
    Tables find(Dialect dialect, Connection connection, Step.Tuning tuning) throws SQLException {
        if (schema != null) {
            return new Tables(dialect, schema, prefix);
        }
        Map<String, ?> table = Map.of("table", prefix + kind.firstTable);
        List<Row> rows = dialect.step("schemas", table).run(connection, tuning).rows();
        if (!dialect.isPostgres()) {
            return findOnMySql(dialect, connection, rows.getFirst());
        }
        List<String> found = rows.stream()
                .filter(row -> !row.isNull(1))
                .map(row -> row.text(1))
                .toList();
        if (found.size() > 1) {
            for (String named : DriverUrl.schemasOf(connection.getMetaData().getURL())) {
                if (found.contains(named)) {
                    return new Tables(dialect, named, prefix);
                }
            }
        }
        return new Tables(dialect, found.isEmpty() ? rows.getFirst().text(0) : theOnly(found), prefix);
    }

    /** Creates the tables that are absent, on a connection in autocommit. Other nodes may be doing the same. */
    Tables create(Dialect dialect, Connection connection, Step.Tuning tuning) throws SQLException {
        try {
            return createOnce(dialect, connection, tuning);
        } catch (SQLException e) {
            // PostgreSQL's IF NOT EXISTS misses a table that is being created, and fails once that one commits.
            if (Fault.of(e) != Fault.CONFLICT) {
                throw e;
            }
            return createOnce(dialect, connection, tuning);
        }
    }

    private Tables createOnce(Dialect dialect, Connection connection, Step.Tuning tuning) throws SQLException {
        try {
            dialect.step("begin-creation").run(connection, tuning);
            Tables tables = find(dialect, connection, tuning);
            new Step(Statements.ofFile(dialect.file(kind.file)), Map.of())
                    .in(tables)
                    .run(connection, tuning);
            dialect.step("commit-creation").run(connection, tuning);
            return tables;
        } catch (SQLException | RuntimeException e) {
            try {
                dialect.step("rollback-creation").run(connection, tuning);
            } catch (SQLException broken) {
                e.addSuppressed(broken);
            }
            throw e;
        }
    }

    private Tables findOnMySql(Dialect dialect, Connection connection, Row row) throws SQLException {
        String current = row.isNull(0) ? null : row.text(0);
        String named = DriverUrl.databaseOf(connection.getMetaData().getURL());
        if (current != null && current.equalsIgnoreCase(named)) {
            return new Tables(dialect, current, prefix);
        }
        List<String> found = new ArrayList<>();
        for (String candidate : new @Nullable String[] {named, current}) {
            if (candidate != null && exists(new Tables(dialect, candidate, prefix), connection)) {
                found.add(candidate);
            }
        }
        String chosen = found.isEmpty() ? named : theOnly(found);
        if (chosen == null) {
            throw new LockConfigException("The connection's URL names no database for the table " + prefix
                    + kind.firstTable + ". Name one there, or with " + kind.setting + ".");
        }
        return new Tables(dialect, chosen, prefix);
    }

    /** It reads no row and no catalogue, either of which could start the snapshot of the application's transaction. */
    private boolean exists(Tables tables, Connection connection) throws SQLException {
        try {
            tables.dialect().step("touch-" + kind.firstTable).in(tables).run(connection);
            return true;
        } catch (SQLException e) {
            if (Fault.of(e) == Fault.OTHER) {
                throw e;
            }
            return false;
        }
    }

    private String theOnly(List<String> found) {
        if (found.size() > 1) {
            throw new LockConfigException("The table " + prefix + kind.firstTable + " is in the schemas "
                    + found.stream().map(Name::quote).collect(joining(" and "))
                    + ", whose users do not exclude each other. Choose one with " + kind.setting
                    + ", or drop the tables that are not in use.");
        }
        return found.getFirst();
    }
}
