package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** A database's way of writing the same statements. */
@SuppressWarnings("ImmutableEnumChecker") // Statements never changes after its constructor.
enum Dialect {
    MYSQL("mysql", new Statements("mysql.sql")),
    MARIADB("mysql", new Statements("mysql.sql", "mariadb.sql")),
    POSTGRESQL("postgresql", new Statements("postgresql.sql")),
    POSTGRESQL_DIRECT("postgresql", new Statements("postgresql.sql", "postgresql-direct.sql"));

    private final String family;
    private final Statements statements;

    Dialect(String family, Statements statements) {
        this.family = family;
        this.statements = statements;
    }

    static Dialect of(Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        String product = database.getDatabaseProductName();
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL", "MariaDB" -> database.getDatabaseProductVersion().contains("MariaDB") ? MARIADB : MYSQL;
            default ->
                throw new LockConfigException("Holdfast works on MySQL, MariaDB and PostgreSQL, but this database is "
                        + Name.quote(product) + ". For unit tests, use the URL mem: instead.");
        };
    }

    /** As {@link #of}, for a connection whose settings are Holdfast's to change for good. */
    static Dialect ofOwn(Connection connection) throws SQLException {
        Dialect dialect = of(connection);
        return dialect == POSTGRESQL && !PostgresDriver.isBehindPooler(connection) ? POSTGRESQL_DIRECT : dialect;
    }

    boolean isPostgres() {
        return this == POSTGRESQL || this == POSTGRESQL_DIRECT;
    }

    Step step(String name) {
        return step(name, Map.of());
    }

    Step step(String name, Map<String, ?> values) {
        return new Step(statements.get(name), values);
    }

    /** Whether {@code configure} sets a connection up for good, so that {@code begin} only begins. */
    boolean configuresConnections() {
        return this != POSTGRESQL;
    }

    /** Puts a connection in autocommit, with the settings that the statements count on. */
    void configure(Connection connection) throws SQLException {
        connection.setAutoCommit(true);
        if (configuresConnections()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        }
        step("configure").run(connection);
    }

    /** The name of a file of DDL: {@code schema} or {@code fence}. */
    String file(String kind) {
        return kind + "-" + family + ".sql";
    }

    /** Runs a file of DDL on a connection in autocommit. Other nodes may be doing the same. */
    void create(String kind, Connection connection) throws SQLException {
        for (Template statement : Statements.ofFile(file(kind))) {
            Step step = new Step(List.of(statement), Map.of());
            try {
                step.run(connection);
            } catch (SQLException e) {
                // PostgreSQL's IF NOT EXISTS misses a table that is being created, and fails once that one commits.
                if (Fault.of(e) != Fault.CONFLICT) {
                    throw e;
                }
                step.run(connection);
            }
        }
    }
}
