package dev.holdfast.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** Lends the store's threads a connection that is in autocommit, configured, and has a network timeout. */
interface Connections extends AutoCloseable {
    /** What is done with a connection. */
    interface Work<T> {
        T with(Connection connection) throws SQLException;
    }

    /** Lends a connection. It is replaced after a failure, unless {@link Fault#keepsConnection}. */
    <T> T use(Work<T> work) throws SQLException;

    @Override
    void close();
}
