package dev.holdfast.jdbc;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Listens on this client's PostgreSQL channel, with a thread and a connection of its own, from the first wait on. */
final class Notifications implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Notifications.class.getName());
    private static final int SILENCE_MS = 5000;
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Connections connections;
    private final String clientId;
    private volatile boolean wanted;
    private volatile boolean listening;
    private boolean started;

    /** It stays idle unless {@code possible}. */
    Notifications(Connections connections, String clientId, boolean possible) {
        this.connections = connections;
        this.clientId = clientId;
        this.wanted = possible;
    }

    /** Starts, once. The receiver gets claims' ids, or none when notifications start or stop arriving. */
    void start(Consumer<List<String>> receiver) {
        if (wanted && !started) {
            started = true;
            Lane.thread("listen-" + clientId, () -> run(receiver)).start();
        }
    }

    boolean arrive() {
        return listening;
    }

    /** The thread ends when the pool closes its connection. */
    @Override
    public void close() {
        wanted = false;
    }

    private void run(Consumer<List<String>> receiver) {
        while (wanted) {
            try {
                connections.use(connection -> listen(connection, receiver));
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
