package dev.holdfast.jdbc;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * Lends the store's threads a connection that is in autocommit, configured, and has a network timeout. It tells {@link
 * CurrentServer} of each new one.
 */
interface Connections extends AutoCloseable {
    /** What is done with a connection. */
    interface Work<T> {
        T with(Connection connection) throws SQLException;
    }

    /** Opens a connection, which the caller closes. */
    interface Dial {
        Connection open() throws SQLException;
    }

    /** Ends a connection at once, even while another thread waits on it. */
    static void abort(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            System.getLogger(Connections.class.getName())
                    .log(Level.DEBUG, "Could not abort a connection, in SQL state {0}", e.getSQLState());
        }
    }

    /** Lends a connection. It is replaced after a failure, unless {@link Fault#keepsConnection}. */
    <T> T use(Work<T> work) throws SQLException;

    /** Lends a connection, not configured, that shows where the address leads now. */
    <T> T useNew(Work<T> work) throws SQLException;

    /** Makes every later {@link #use} take a connection that is opened after this call. */
    void dropAll();

    /** A dial for each host, if the URL lists several. */
    Map<String, Dial> hosts();

    @Override
    void close();
}
