package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Step.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Knows which server the store's connections lead to, and counts its changes. A session is good only for the count under
 * which it was opened, since another server may have a copy of the session's row without having all of its claims.
 */
final class CurrentServer {
    /**
     * A server that takes writes.
     *
     * @param id stays the same over a restart
     * @param startedAt tells it from a clone that runs beside it, where the database can say
     */
    record Identity(String id, String startedAt) {
        /** Asks a connection. A read-only server is a failure, after which the connection is not used again. */
        static Identity of(Connection connection) throws SQLException {
            Dialect dialect = Dialect.of(connection);
            return of(dialect.step("identity").run(connection, dialect.oneOff()));
        }

        static Identity of(Step answer) throws SQLException {
            Row row = answer.rows().getFirst();
            if (row.isNull(0)) {
                throw Fault.readOnly();
            }
            return new Identity(row.text(0), row.text(1));
        }
    }

    private final Runnable resync;
    private final AtomicLong changes = new AtomicLong();
    private volatile @Nullable String id;

    CurrentServer(Runnable resync) {
        this.resync = resync;
    }

    long changes() {
        return changes.get();
    }

    /** Hears of a new connection before it is used. If it leads to another server, {@code dropOlder} runs first. */
    void connected(Identity found, Runnable dropOlder) {
        String known = id;
        if (known != null && !known.equals(found.id)) {
            dropOlder.run();
            changes.incrementAndGet();
        }
        id = found.id;
        if (known != null) {
            resync.run();
        }
    }

    /** Hears who ran a transaction behind a pooler, which changes servers with no new connection. */
    void answered(Identity found) {
        if (!found.id.equals(id)) {
            connected(found, () -> {});
        }
    }

    /** The address leads elsewhere, and the connections to this server have been dropped. */
    void left() {
        changes.incrementAndGet();
        resync.run();
    }
}
