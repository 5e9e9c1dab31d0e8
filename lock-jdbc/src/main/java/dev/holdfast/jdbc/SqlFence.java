package dev.holdfast.jdbc;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Name;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import javax.sql.DataSource;

/**
 * Makes a database refuse the writes of a former holder, such as one that was paused past its lease. The lock may be on
 * any store; the data is in MySQL, MariaDB or PostgreSQL.
 *
 * <pre>{@code
 * try (Hold hold = locks.lock("stock:42").acquire(wait); Connection connection = dataSource.getConnection()) {
 *   connection.setAutoCommit(false);
 *   SqlFence.check(connection, hold);
 *   // read and write
 *   connection.commit();
 * }
 * }</pre>
 *
 * <p>Make the check the transaction's first statement, so that its reads see all that earlier holders committed. The
 * check locks the resource's row in {@code holdfast_fence} until the transaction ends, so a successor's check waits for
 * that. Rows stay for good: one for each resource.
 */
public final class SqlFence {
    private SqlFence() {}

    /** Creates the table {@code holdfast_fence} if it is absent. Call it at start, outside any transaction. */
    public static void createTable(DataSource dataSource) throws SQLException {
        try (Connection connection = dataSource.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(true);
            try {
                Dialect.of(connection).create("fence", connection);
            } finally {
                connection.setAutoCommit(autoCommit);
            }
        }
    }

    /**
     * As {@link #check(Connection, String, long)}, for each name that the hold covers, with that name as the resource.
     */
    public static void check(Connection connection, Hold hold) throws SQLException {
        for (Map.Entry<String, Long> held : new TreeMap<>(hold.tokens()).entrySet()) {
            check(connection, held.getKey(), held.getValue());
        }
    }

    /**
     * Records a token for a resource, in the connection's transaction, unless a newer one was recorded. The same token
     * passes any number of times.
     *
     * @param resource any valid lock name. All its tokens must come from exclusive holds of one lock
     * @throws LockLostException if a newer token was recorded. Roll the transaction back
     * @throws IllegalStateException if the connection is in autocommit, where the check would protect nothing
     */
    public static void check(Connection connection, String resource, long token) throws SQLException {
        Name name = Name.of(resource);
        if (connection.getAutoCommit()) {
            throw new IllegalStateException("The fence for " + name + " must be checked in the transaction that writes,"
                    + " but this connection is in autocommit. Begin a transaction first.");
        }
        Dialect dialect = Dialect.of(connection);
        Step fence = dialect.step("fence", Map.of("resource", name.encoded(), "token", token));
        try {
            fence.run(connection);
        } catch (SQLException e) {
            if (Fault.of(e) != Fault.NO_TABLE) {
                throw e;
            }
            String fix = "The table holdfast_fence is missing. Call SqlFence.createTable at start, or run "
                    + dialect.file("fence") + " from the lock-jdbc jar.";
            throw new SQLException(fix, e.getSQLState(), e.getErrorCode(), e);
        }
        long newest = fence.rows().get(0).number(0);
        if (newest > token) {
            throw new LockLostException("Resource " + name + " has seen token " + newest + ", so the hold with token "
                    + token + " was lost to a later one. Roll the transaction back.");
        }
    }
}
