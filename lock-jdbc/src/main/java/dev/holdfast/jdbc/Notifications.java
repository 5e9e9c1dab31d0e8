package dev.holdfast.jdbc;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Listens on this client's PostgreSQL channel, with a thread and a connection of its own, from the first wait on. While
 * the server has no room for that connection, waiters poll.
 */
final class Notifications implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Notifications.class.getName());
    private static final int SILENCE_MS = 5000;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final @Nullable OwnPool pool;
    private final String clientId;
    private volatile boolean wanted;
    private volatile boolean listening;
    private volatile @Nullable Thread thread;

    /** It stays idle without a pool. */
    Notifications(@Nullable OwnPool pool, String clientId) {
        this.pool = pool;
        this.clientId = clientId;
        this.wanted = true;
    }

    /** Starts, once. The receiver gets claims' ids, or none when notifications start or stop arriving. */
    void start(Consumer<List<String>> receiver) {
        if (pool != null && wanted && thread == null) {
            Thread listener = Lane.thread("listen-" + clientId, () -> run(pool, receiver));
            thread = listener;
            listener.start();
        }
    }

    boolean arrive() {
        return listening;
    }

    /** The thread ends when the pool closes its connection. */
    @Override
    public void close() {
        wanted = false;
        LockSupport.unpark(thread);
    }

    private void run(OwnPool connections, Consumer<List<String>> receiver) {
        while (wanted) {
            try {
                connections.useSpare(connection -> listen(connection, receiver));
            } catch (SQLException e) {
                LOG.log(Level.DEBUG, "Polling until LISTEN works again; SQL state {0}", e.getSQLState());
            }
            listening = false;
            if (wanted) {
                receiver.accept(List.of());
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    private boolean listen(Connection connection, Consumer<List<String>> receiver) throws SQLException {
        List<String> ids = List.of();
        while (wanted) {
            if (ids.isEmpty()) {
                // Repeated after a silence, it proves that the connection is alive.
                try (Statement statement = connection.createStatement()) {
                    statement.execute("LISTEN holdfast_" + clientId);
                }
                listening = true;
            }
            receiver.accept(ids);
            ids = PostgresDriver.awaitNotifications(connection, SILENCE_MS);
        }
        return true;
    }
}
