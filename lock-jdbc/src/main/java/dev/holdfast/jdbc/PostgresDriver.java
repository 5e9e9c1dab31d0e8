package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.postgresql.PGStatement;
import org.postgresql.jdbc.PreferQueryMode;

/** All use of the PostgreSQL driver's own types, so that they are loaded only for PostgreSQL. */
final class PostgresDriver {
    private PostgresDriver() {}

    /** In that mode the driver sends arrays without a type, and a transaction's statements as separate queries. */
    static void refuseSimpleQueries(Connection connection) throws SQLException {
        if (connection.unwrap(PGConnection.class).getPreferQueryMode() == PreferQueryMode.SIMPLE) {
            throw new LockConfigException("Holdfast cannot work with the driver's preferQueryMode=simple. Give it a URL"
                    + " without that setting; PgBouncer does not need it.");
        }
    }

    /** A pooler greets its client with a process id of its own invention. */
    static boolean isBehindPooler(Connection connection) throws SQLException {
        Step process = Dialect.POSTGRESQL.step("process").run(connection, PostgresDriver::keepUnnamed);
        return process.rows().get(0).number(0)
                != connection.unwrap(PGConnection.class).getBackendPID();
    }

    /** Behind a pooler, a named statement could be missing from the next server connection, or be someone else's. */
    static void keepUnnamed(Statement statement) throws SQLException {
        statement.unwrap(PGStatement.class).setPrepareThreshold(0);
    }

    /** Waits for notifications, and returns their payloads. */
    static List<String> awaitNotifications(Connection connection, int millis) throws SQLException {
        PGNotification[] received = connection.unwrap(PGConnection.class).getNotifications(millis);
        return received == null
                ? List.of()
                : Stream.of(received).map(PGNotification::getParameter).toList();
    }
}
