package dev.holdfast.jdbc;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Makes the pool's connections. It retries by itself, because HikariCP backs off for up to five seconds: holds would be
 * lost long after the database was back.
 */
final class Dialer implements DataSource {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final AtomicReference<@Nullable Connection> first;
    private final Connections.Dial dial;
    private final BooleanSupplier wanted;

    /** It hands out {@code first}, and then dials, again and again while a connection is {@code wanted}. */
    Dialer(Connection first, Connections.Dial dial, BooleanSupplier wanted) {
        this.first = new AtomicReference<>(first);
        this.dial = dial;
        this.wanted = wanted;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection ready = first.getAndSet(null);
        while (ready == null) {
            try {
                ready = dial.open();
            } catch (SQLException e) {
                if (!wanted.getAsBoolean() || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
        return ready;
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return null;
    }

    @Override
    public void setLogWriter(PrintWriter out) {}

    @Override
    public void setLoginTimeout(int seconds) {}

    /** How long the pool waits for a dial when it closes. */
    @Override
    public int getLoginTimeout() {
        return 1;
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return false;
    }
}
