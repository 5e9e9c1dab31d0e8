package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockConfigException;
import dev.holdfast.jdbc.CurrentServer.Identity;
import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * One connection of the application's, kept until the store closes. Threads that wait for a lock often hold all the
 * pool's other connections, and neither renewal nor release may wait for those. The store's threads take turns on it.
 */
final class BorrowedConnection implements Connections {
    private static final System.Logger LOG = System.getLogger(BorrowedConnection.class.getName());

    private record Loan(Connection connection, boolean autoCommit, boolean readOnly, int timeout, int isolation) {}

    private final DataSource source;
    private final Duration timeout;
    private final CurrentServer server;
    private final DialRace dials;
    private final DialRace checks;
    private final ReentrantLock turn = new ReentrantLock(true);
    private volatile @Nullable Loan loan;
    private volatile boolean closed;
    private boolean borrowedBefore;

    BorrowedConnection(DataSource source, StoreConfig config, CurrentServer server) {
        if (source instanceof HikariDataSource pool && pool.getMaximumPoolSize() == 1) {
            throw new LockConfigException("Holdfast keeps one of a DataSource's connections, which would leave none of"
                    + " this pool's for the application. Raise maximumPoolSize to 2 or more, or give Holdfast a URL.");
        }
        this.source = source;
        this.timeout = config.timeout();
        this.server = server;
        this.dials = new DialRace(config);
        this.checks = new DialRace(config);
    }

    @Override
    public <T> T use(Work<T> work) throws SQLException {
        awaitTurn();
        try {
            return work.with(connection());
        } catch (SQLException e) {
            if (!Fault.of(e).keepsConnection()) {
                giveBack(Fault.of(e) == Fault.READ_ONLY);
            }
            throw e;
        } finally {
            turn.unlock();
            if (closed) {
                close();
            }
        }
    }

    /** A pool other than HikariCP can only be asked for one more of its connections, which may be old. */
    @Override
    public <T> T useNew(Work<T> work) throws SQLException {
        Optional<ApplicationPool> pool = ApplicationPool.behind(source);
        Connection connection = checks.alone(pool.isPresent() ? pool.get()::dial : source::getConnection);
        Loan kept = loan;
        if (kept != null && kept.connection.equals(connection)) {
            return use(work);
        }
        try (connection) {
            int networkTimeout = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, (int) timeout.toMillis());
            try {
                return work.with(connection);
            } finally {
                if (!connection.getAutoCommit()) {
                    connection.rollback();
                }
                connection.setNetworkTimeout(Runnable::run, networkTimeout);
            }
        }
    }

    @Override
    public void dropAll() {
        turn.lock();
        try {
            ApplicationPool.behind(source).ifPresent(ApplicationPool::retireConnections);
            giveBack(true);
        } finally {
            turn.unlock();
        }
    }

    @Override
    public Map<String, Dial> hosts() {
        return ApplicationPool.behind(source).map(ApplicationPool::hosts).orElse(Map.of());
    }

    /** If a thread is using the connection, that thread gives it back. */
    @Override
    public void close() {
        closed = true;
        if (turn.tryLock()) {
            try {
                giveBack(false);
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
        Loan kept = loan;
        if (kept != null) {
            return kept.connection;
        }
        if (closed) {
            throw new SQLException("The lock client is closed");
        }
        Connection connection = borrowedBefore
                ? dials.race(source::getConnection, this::replacement)
                : dials.alone(source::getConnection);
        borrowedBefore = true;
        try {
            kept = settingsOf(connection);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
        loan = kept;
        try {
            if (kept.readOnly) {
                connection.setReadOnly(false);
            }
            Dialect.of(connection).configure(connection);
            server.connected(Identity.of(connection), () -> {});
            return connection;
        } catch (SQLException | RuntimeException e) {
            giveBack(e instanceof SQLException failure && Fault.of(failure) == Fault.READ_ONLY);
            throw e;
        }
    }

    private Loan settingsOf(Connection connection) throws SQLException {
        boolean setsIsolation = Dialect.of(connection).configuresConnections();
        int networkTimeout = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, (int) timeout.toMillis());
        int isolation = setsIsolation ? connection.getTransactionIsolation() : Connection.TRANSACTION_NONE;
        return new Loan(connection, connection.getAutoCommit(), connection.isReadOnly(), networkTimeout, isolation);
    }

    /**
     * For when the DataSource is slow to lend. HikariCP dials on one thread, which an unanswered dial stops, and keeps a
     * refusal to itself until its own timeout. So this dials beside it, and keeps that connection unless a wrapper around
     * the pool would be passed over.
     */
    private Connection replacement() throws SQLException {
        ApplicationPool pool = ApplicationPool.behind(source).orElse(null);
        try {
            if (pool != null && pool.source().equals(source)) {
                return pool.dialAndInitialize();
            }
            if (pool != null) {
                pool.dial().close();
            }
        } catch (SQLException e) {
            if (Fault.of(e).isRefusal()) {
                throw e;
            }
        }
        return source.getConnection();
    }

    /** A connection that leads to the wrong server is ended, or the pool would lend it again. */
    private void giveBack(boolean wrongServer) {
        Loan ended = loan;
        if (ended == null) {
            return;
        }
        loan = null;
        try (Connection connection = ended.connection) {
            if (wrongServer && source instanceof HikariDataSource pool) {
                pool.evictConnection(connection);
                return;
            }
            if (wrongServer) {
                // The statements below then fail, which tells the pool.
                Connections.abort(connection);
            }
            Dialect.of(connection).restore(connection);
            if (ended.isolation != Connection.TRANSACTION_NONE) {
                connection.setTransactionIsolation(ended.isolation);
            }
            if (ended.readOnly) {
                connection.setReadOnly(true);
            }
            connection.setAutoCommit(ended.autoCommit);
            connection.setNetworkTimeout(Runnable::run, ended.timeout);
        } catch (SQLException e) {
            LOG.log(Level.DEBUG, "Gave back a broken connection, in SQL state {0}", e.getSQLState());
        }
    }
}
