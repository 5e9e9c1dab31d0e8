package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A database's way of writing the same statements. */
@SuppressWarnings("ImmutableEnumChecker") // Statements never changes after its constructor.
enum Dialect {
    MYSQL("mysql", new Statements("mysql.sql")),
    MARIADB("mysql", new Statements("mysql.sql", "mariadb.sql")),
    POSTGRESQL("postgresql", new Statements("postgresql.sql")),
    POSTGRESQL_DIRECT("postgresql", new Statements("postgresql.sql", "postgresql-direct.sql"));

    private static final Pattern RELEASE = Pattern.compile("(?:5\\.5\\.5-)?(\\d+)\\.(\\d+)");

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

    Statements statements() {
        return statements;
    }

    /** For a statement that runs seldom, on a connection that may lead to a pooler. */
    Step.Tuning oneOff() {
        return isPostgres() ? PostgresDriver::keepUnnamed : Step.Tuning.NONE;
    }

    /** Whether {@code configure} sets a connection up for good, so that {@code begin} only begins. */
    boolean configuresConnections() {
        return this != POSTGRESQL;
    }

    /** Puts a connection in autocommit, with the settings that the statements count on. */
    void configure(Connection connection) throws SQLException {
        if (!isPostgres()) {
            refuseUnfit(connection.getMetaData().getDatabaseProductVersion());
        }
        connection.setAutoCommit(true);
        if (configuresConnections()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        }
        step("configure").run(connection);
        setClock("configure-clock", connection);
    }

    /** Undoes what {@link #configure} did with statements. */
    void restore(Connection connection) throws SQLException {
        setClock("restore-clock", connection);
        step("restore").run(connection);
    }

    /** The name of a file of DDL: {@code schema} or {@code fence}. */
    String file(String kind) {
        return kind + "-" + family + ".sql";
    }

    /** A session that may not set its clock has not stopped it either. */
    private void setClock(String entry, Connection connection) throws SQLException {
        try {
            step(entry).run(connection);
        } catch (SQLException e) {
            if (!Fault.forbidsSetting(e)) {
                throw e;
            }
        }
    }

    private void refuseUnfit(String version) {
        if (version.contains("TiDB")) {
            throw new LockConfigException("This database is TiDB, whose nodes each cache AUTO_INCREMENT values, so"
                    + " claims would not be numbered in order. Keep locks in MySQL, MariaDB, PostgreSQL or etcd.");
        }
        Matcher release = RELEASE.matcher(version);
        if (release.lookingAt()
                && 100 * Integer.parseInt(release.group(1)) + Integer.parseInt(release.group(2))
                        < (this == MARIADB ? 1005 : 800)) {
            throw new LockConfigException("This database has version " + version + ", but Holdfast needs MySQL 8.0,"
                    + " whose sequences survive a restart, or MariaDB 10.5, which has INSERT ... RETURNING.");
        }
    }
}
