package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.spi.StoreConfig;
import java.sql.Connection;
import java.sql.SQLException;

/** The pool behind a URL. It has a connection for each of the store's threads, so none of them waits for another. */
final class OwnPool implements Connections {
    private static final int THREADS = 3;
    private static final int SHORTEST_TIMEOUT_MS = 250;

    private final HikariDataSource pool;

    OwnPool(StoreConfig config) throws SQLException {
        DriverUrl url = new DriverUrl(config);
        Dialer dialer = new Dialer(url, config.timeout());
        long timeout = Math.max(SHORTEST_TIMEOUT_MS, config.timeout().toMillis());
        HikariConfig settings = new HikariConfig();
        settings.setDataSource(dialer);
        // HikariCP reads the scheme to learn that Connector/J must have its network timeouts set synchronously.
        settings.setJdbcUrl(url.scheme());
        settings.setPoolName("holdfast-jdbc-" + config.clientId());
        settings.setMaximumPoolSize(THREADS);
        settings.setMinimumIdle(0);
        settings.setConnectionTimeout(timeout);
        settings.setValidationTimeout(Math.max(SHORTEST_TIMEOUT_MS, timeout / 3));
        settings.setInitializationFailTimeout(-1);
        dialer.dialFirst();
        pool = new HikariDataSource(settings);
        dialer.persistWhile(() -> !pool.isClosed() && pool.getHikariPoolMXBean().getThreadsAwaitingConnection() > 0);
    }

    @Override
    public <T> T use(Work<T> work) throws SQLException {
        Connection connection = pool.getConnection();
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
                pool.getHikariPoolMXBean().softEvictConnections();
            }
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
