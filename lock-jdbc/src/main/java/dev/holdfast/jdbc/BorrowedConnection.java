package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * One connection of the application's, kept until the store closes. Threads that wait for a lock often hold all the
 * pool's other connections, and neither renewal nor release may wait for those. The store's threads take turns on it.
 */
final class BorrowedConnection implements Connections {
    private static final System.Logger LOG = System.getLogger(BorrowedConnection.class.getName());

    private record Loan(Connection connection, boolean autoCommit, int networkTimeout, int isolation) {}

    private final DataSource source;
    private final Duration timeout;
    private final ReentrantLock turn = new ReentrantLock(true);
    private @Nullable Loan loan;
    private volatile boolean closed;

    /** Borrows on another thread, because a DataSource may hand a caller the connection of its open transaction. */
    static BorrowedConnection from(DataSource source, StoreConfig config) throws SQLException, InterruptedException {
        BorrowedConnection borrowed = new BorrowedConnection(source, config.timeout());
        FutureTask<Boolean> first = new FutureTask<>(() -> borrowed.use(connection -> true));
        Lane.thread("borrow", first).start();
        boolean ready = false;
        try {
            ready = first.get(config.timeout().toNanos(), TimeUnit.NANOSECONDS);
            return borrowed;
        } catch (TimeoutException e) {
            throw new SQLTimeoutException("The DataSource gave no connection in time. Is its pool exhausted?");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof LockException refusal) {
                throw refusal;
            }
            throw e.getCause() instanceof SQLException failure ? failure : new SQLException(e.getCause());
        } finally {
            if (!ready) {
                borrowed.close();
                first.cancel(true);
            }
        }
    }

    private BorrowedConnection(DataSource source, Duration timeout) {
        if (source instanceof HikariDataSource pool && pool.getMaximumPoolSize() == 1) {
            throw new LockConfigException("Holdfast keeps one of a DataSource's connections, which would leave none of"
                    + " this pool's for the application. Raise maximumPoolSize to 2 or more, or give Holdfast a URL.");
        }
        this.source = source;
        this.timeout = timeout;
    }

    @Override
    public <T> T use(Work<T> work) throws SQLException {
        awaitTurn();
        try {
            return work.with(connection());
        } catch (SQLException e) {
            if (!Fault.of(e).keepsConnection()) {
                giveBack();
            }
            throw e;
        } finally {
            turn.unlock();
            if (closed) {
                close();
            }
        }
    }

    /** If a thread is using the connection, that thread gives it back. */
    @Override
    public void close() {
        closed = true;
        if (turn.tryLock()) {
            try {
                giveBack();
            } finally {
                turn.unlock();
            }
        }
    }

    private void awaitTurn() throws SQLException {
        try {
            if (turn.tryLock(timeout.toNanos(), TimeUnit.NANOSECONDS)) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new SQLTimeoutException("An earlier request is still waiting for the DataSource or the database");
    }

    private Connection connection() throws SQLException {
        if (loan != null) {
            return loan.connection;
        }
        if (closed) {
            throw new SQLException("The lock client is closed");
        }
        Connection connection = source.getConnection();
        try {
            boolean setsIsolation = Dialect.of(connection).configuresConnections();
            int networkTimeout = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, (int) timeout.toMillis());
            int isolation = setsIsolation ? connection.getTransactionIsolation() : Connection.TRANSACTION_NONE;
            loan = new Loan(connection, connection.getAutoCommit(), networkTimeout, isolation);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
        Dialect.of(connection).configure(connection);
        return connection;
    }

    private void giveBack() {
        Loan ended = loan;
        if (ended == null) {
            return;
        }
        loan = null;
        try (Connection connection = ended.connection) {
            Dialect.of(connection).step("restore").run(connection);
            if (ended.isolation != Connection.TRANSACTION_NONE) {
                connection.setTransactionIsolation(ended.isolation);
            }
            connection.setAutoCommit(ended.autoCommit);
            connection.setNetworkTimeout(Runnable::run, ended.networkTimeout);
        } catch (SQLException e) {
            LOG.log(Level.DEBUG, "Gave back a broken connection, in SQL state {0}", e.getSQLState());
        }
    }
}
