package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.jdbc.CurrentServer.Identity;
import dev.holdfast.spi.StoreConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The pool behind a URL. It has a connection for each of the store's threads, so none of them waits for another. Where
 * the server has room for fewer, they share.
 */
final class OwnPool implements Connections {
    private static final int SHORTEST_TIMEOUT_MS = 250;

    private record Failure(SQLException cause, long at) {}

    private final DriverUrl url;
    private final Duration timeout;
    private final CurrentServer server;
    private final DialRace dials;
    private final HikariDataSource pool;
    private final AtomicInteger waiting = new AtomicInteger();
    private volatile @Nullable Failure lastFailure;
    private volatile @Nullable Connection spare;

    OwnPool(StoreConfig config, CurrentServer server) throws SQLException {
        this.url = new DriverUrl(config);
        this.timeout = config.timeout();
        this.server = server;
        this.dials = new DialRace(config);
        HikariConfig settings = new HikariConfig();
        // HikariCP reads the scheme to learn that Connector/J must have its network timeouts set synchronously.
        settings.setJdbcUrl(url.scheme());
        settings.setPoolName("holdfast-jdbc-" + config.clientId());
        settings.setMaximumPoolSize(url.isMySql() ? 3 : 2);
        settings.setMinimumIdle(0);
        // A full server might not give a retired connection's place back.
        settings.setMaxLifetime(0);
        settings.setConnectionTimeout(SHORTEST_TIMEOUT_MS);
        settings.setValidationTimeout(Math.max(
                SHORTEST_TIMEOUT_MS, Math.min(timeout.toMillis(), config.lease().toMillis()) / 3));
        settings.setInitializationFailTimeout(-1);
        // The first connection is made here, so that a refusal reaches the caller at once and as it is.
        settings.setDataSource(new Dialer(announce(dial()), this::redial, () -> waiting.get() > 0));
        pool = new HikariDataSource(settings);
    }

    @Override
    public <T> T use(Work<T> work) throws SQLException {
        Connection connection = borrow();
        boolean keep = false;
        try {
            T result = work.with(connection);
            keep = true;
            return result;
        } catch (SQLException e) {
            keep = Fault.of(e).keepsConnection();
            throw e;
        } finally {
            if (keep) {
                connection.close();
            } else {
                // The others lead to the same server, and would each take a timeout to find that out.
                pool.evictConnection(connection);
                dropAll();
            }
        }
    }

    @Override
    public <T> T useNew(Work<T> work) throws SQLException {
        try (Connection connection = url.connect()) {
            return work.with(connection);
        }
    }

    /** Lends one thread a connection outside the pool. It is ended whenever the pool cannot get one. */
    <T> T useSpare(Work<T> work) throws SQLException {
        try (Connection connection = dial()) {
            spare = connection;
            if (pool.isClosed()) {
                throw new SQLException("The lock client is closed");
            }
            return work.with(connection);
        } finally {
            spare = null;
        }
    }

    @Override
    public void dropAll() {
        pool.getHikariPoolMXBean().softEvictConnections();
        dropSpare();
    }

    @Override
    public Map<String, Dial> hosts() {
        return url.hosts();
    }

    @Override
    public void close() {
        pool.close();
        dropSpare();
    }

    /** Waits in short steps, since the pool would keep the server's refusal to itself until its own timeout. */
    private Connection borrow() throws SQLException {
        long start = System.nanoTime();
        waiting.incrementAndGet();
        try {
            while (true) {
                try {
                    return pool.getConnection();
                } catch (SQLTransientConnectionException none) {
                    Failure failure = lastFailure;
                    SQLException cause = failure != null && failure.at - start > 0 ? failure.cause : null;
                    long waited = System.nanoTime() - start;
                    boolean hopeless = cause != null
                            && pool.getHikariPoolMXBean().getTotalConnections() == 0
                            && (Fault.of(cause).isRefusal() || waited > timeout.toNanos() / 2);
                    if (hopeless || waited > timeout.toNanos()) {
                        throw cause != null ? cause : new SQLException("The server answered no new connection in time");
                    }
                }
            }
        } finally {
            waiting.decrementAndGet();
        }
    }

    private Connection redial() throws SQLException {
        try {
            return announce(dials.race(this::dial, this::dial));
        } catch (SQLException e) {
            lastFailure = new Failure(e, System.nanoTime());
            dropSpare();
            throw e;
        }
    }

    private Connection dial() throws SQLException {
        Connection connection = url.connect();
        try {
            connection.setNetworkTimeout(Runnable::run, (int) timeout.toMillis());
            Dialect.ofOwn(connection).configure(connection);
            return connection;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private Connection announce(Connection connection) throws SQLException {
        try {
            server.connected(Identity.of(connection), this::dropAll);
            return connection;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private void dropSpare() {
        Connection connection = spare;
        if (connection != null) {
            Connections.abort(connection);
        }
    }
}
