package dev.holdfast.jdbc;

import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Gets a connection within a lease even if one dial is never answered. It starts another beside a slow one, and takes the
 * first to finish, so a server that is merely slow is reached too. Dials run on threads of their own, where a DataSource
 * cannot hand out the connection of a caller's transaction.
 */
final class DialRace {
    private static final System.Logger LOG = System.getLogger(DialRace.class.getName());
    private static final int DIALS_PER_LEASE = 6;
    private static final int MOST_AT_ONCE = 8;

    private final long timeout;
    private final long headStart;

    /** A DataSource may have no timeout, and its dials must not pile up. */
    private final Semaphore room = new Semaphore(MOST_AT_ONCE);

    /** A dial that outlasts its own race enters this one, or a client whose dials are all slow would never connect. */
    private volatile CompletableFuture<Connection> latest = new CompletableFuture<>();

    DialRace(StoreConfig config) {
        timeout = config.timeout().toNanos();
        headStart = config.lease().toNanos() / DIALS_PER_LEASE;
    }

    /** One dial, which is given up at the timeout. */
    Connection alone(Connections.Dial dial) throws SQLException {
        return run(dial, dial, timeout);
    }

    /** Starts with {@code first}, and adds {@code later} ones until one ends or the timeout passes. */
    Connection race(Connections.Dial first, Connections.Dial later) throws SQLException {
        return run(first, later, headStart);
    }

    private Connection run(Connections.Dial first, Connections.Dial later, long interval) throws SQLException {
        CompletableFuture<Connection> winner = new CompletableFuture<>();
        latest = winner;
        List<Thread> dials = new ArrayList<>();
        long deadline = System.nanoTime() + timeout;
        try {
            for (long left = timeout; left > 0 && !winner.isDone(); left = deadline - System.nanoTime()) {
                if (room.tryAcquire()) {
                    Connections.Dial dial = dials.isEmpty() ? first : later;
                    dials.add(Lane.thread("dial", () -> enter(dial, winner)));
                    dials.getLast().start();
                }
                await(winner, Math.min(left, interval));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        winner.completeExceptionally(new SQLTimeoutException(
                "No connection came in time. The server does not answer, or the DataSource's pool is exhausted"));
        dials.forEach(Thread::interrupt);
        if (winner.isCompletedExceptionally()) {
            throw switch (winner.exceptionNow()) {
                case SQLException failure -> failure;
                case RuntimeException refusal -> throw refusal;
                case Throwable other -> new SQLException(other);
            };
        }
        return winner.resultNow();
    }

    private static void await(CompletableFuture<Connection> winner, long nanos) throws InterruptedException {
        try {
            winner.get(nanos, TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException e) {
            LOG.log(Level.TRACE, "No connection yet");
        }
    }

    private void enter(Connections.Dial dial, CompletableFuture<Connection> winner) {
        try {
            Connection connection = dial.open();
            if (!winner.complete(connection) && !latest.complete(connection)) {
                connection.close();
            }
        } catch (SQLException | RuntimeException | Error e) {
            winner.completeExceptionally(e);
        } finally {
            room.release();
        }
    }
}
