package dev.holdfast.jdbc;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Name;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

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
 *
 * <p>The static methods find the table in whichever schema has it. {@link #table(String)} names one instead.
 */
public final class SqlFence {
    private static final Table FOUND = new Table(null, Tables.DEFAULT_PREFIX);

    private SqlFence() {}

    /**
     * The fence in one schema, which on MySQL and MariaDB is a database. Its checks do not search for the table.
     *
     * @throws dev.holdfast.LockConfigException if no schema can have that name
     */
    public static Table table(String schema) {
        return table(schema, Tables.DEFAULT_PREFIX);
    }

    /** As {@link #table(String)}, with a prefix in place of {@code holdfast_}. */
    public static Table table(String schema, String tablePrefix) {
        return new Table(Objects.requireNonNull(schema, "schema"), tablePrefix);
    }

    /** Creates the table {@code holdfast_fence} if it is absent. Call it at start, outside any transaction. */
    public static void createTable(DataSource dataSource) throws SQLException {
        FOUND.create(dataSource);
    }

    /**
     * As {@link #check(Connection, String, long)}, for each name that the hold covers, with that name as the resource.
     */
    public static void check(Connection connection, Hold hold) throws SQLException {
        FOUND.check(connection, hold);
    }

    /**
     * Records a token for a resource, in the connection's transaction, unless a newer one was recorded. The same token
     * passes any number of times.
     *
     * @param resource any valid lock name. All its tokens must come from exclusive holds of one lock
     * @throws LockLostException if a newer token was recorded. Roll the transaction back
     * @throws IllegalStateException if the connection is in autocommit, where the check would protect nothing
     * @throws dev.holdfast.LockConfigException if two schemas have the table. Choose one with {@link #table(String)}
     */
    public static void check(Connection connection, String resource, long token) throws SQLException {
        FOUND.check(connection, resource, token);
    }

    /** One table of tokens. It is safe for use by many threads. */
    public static final class Table {
        private final TableSearch search;

        private Table(@Nullable String schema, String prefix) {
            search = new TableSearch(TableSearch.Kind.FENCE, schema, prefix);
        }

        /** As {@link SqlFence#createTable}, for this table. */
        public void create(DataSource dataSource) throws SQLException {
            try (Connection connection = dataSource.getConnection()) {
                boolean autoCommit = connection.getAutoCommit();
                connection.setAutoCommit(true);
                try {
                    search.create(Dialect.of(connection), connection, Step.Tuning.NONE);
                } finally {
                    connection.setAutoCommit(autoCommit);
                }
            }
        }

        /** As {@link SqlFence#check(Connection, Hold)}, in this table. */
        public void check(Connection connection, Hold hold) throws SQLException {
            check(connection, new TreeMap<>(hold.tokens()));
        }

        /** As {@link SqlFence#check(Connection, String, long)}, in this table. */
        public void check(Connection connection, String resource, long token) throws SQLException {
            check(connection, Map.of(resource, token));
        }

        private void check(Connection connection, Map<String, Long> tokens) throws SQLException {
            Tables tables = null;
            for (Map.Entry<String, Long> held : tokens.entrySet()) {
                Name name = Name.of(held.getKey());
                if (connection.getAutoCommit()) {
                    throw new IllegalStateException("The fence for " + name + " must be checked in the transaction"
                            + " that writes, but this connection is in autocommit. Begin a transaction first.");
                }
                if (tables == null) {
                    tables = search.find(Dialect.of(connection), connection, Step.Tuning.NONE);
                }
                long newest = record(connection, tables, name, held.getValue());
                if (newest > held.getValue()) {
                    throw new LockLostException("Resource " + name + " has seen token " + newest + ", so the hold with"
                            + " token " + held.getValue() + " was lost to a later one. Roll the transaction back.");
                }
            }
        }

        /** Returns the resource's highest token. */
        private static long record(Connection connection, Tables tables, Name name, long token) throws SQLException {
            Step fence = tables.dialect().step("fence", Map.of("resource", name.encoded(), "token", token));
            try {
                return fence.in(tables).run(connection).rows().getFirst().number(0);
            } catch (SQLException e) {
                if (Fault.of(e) != Fault.NO_TABLE) {
                    throw e;
                }
                String fix = "The table " + tables.prefix() + "fence is missing from schema "
                        + Name.quote(tables.schema()) + ". Call SqlFence.createTable at start, or run "
                        + tables.dialect().file("fence") + " from the lock-jdbc jar.";
                throw new SQLException(fix, e.getSQLState(), e.getErrorCode(), e);
            }
        }
    }
}
