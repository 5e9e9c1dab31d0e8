package dev.holdfast.client;

import dev.holdfast.LockException;
import dev.holdfast.config.UseCase;
import dev.holdfast.local.Events;
import dev.holdfast.local.LockTable;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Log;
import dev.holdfast.session.Session;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a client's lock tables connected. An outage needs nothing of it: sessions ride those out. But if a task of the
 * engine loop throws, as when the heap is full, no state can be trusted. It then loses the holds, closes the stores, and
 * connects again as a new client, while the waiters go on waiting. Only what it knew of each store's identity and tokens
 * is kept.
 */
final class Connector {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final List<UseCase> useCases;
    private final EngineLoop loop;
    private final Events events;
    private final List<LockTable> tables;
    private final AtomicBoolean connecting = new AtomicBoolean();

    /** Null from a failure until the client has connected again. */
    private volatile @Nullable Connections current;

    /** Those that a failure ended, until they are closed. */
    private final AtomicReference<@Nullable Connections> failed = new AtomicReference<>();

    /** Their sessions, until others have taken over what they knew of the stores. */
    private volatile List<Session> failedSessions = List.of();

    /** A store may free its claims as it closes, so the lost holds' work has until this time to stop. */
    private volatile long closeFailedAt;

    private volatile int failures;
    private volatile boolean closed;

    /** Blocks until each use case is connected. */
    Connector(List<UseCase> useCases, EngineLoop loop, Events events) {
        this.useCases = useCases;
        this.loop = loop;
        this.events = events;
        Connections first = Connections.open(useCases, loop, events, List.of());
        this.tables = IntStream.range(0, useCases.size())
                .mapToObj(i -> new LockTable(useCases.get(i), loop, events, first.storesOf(i)))
                .toList();
        current = first;
        loop.onFailure(this::discardState);
        long lease = first.sessions().stream()
                .mapToLong(session -> session.connection().leaseNanos())
                .max()
                .orElseThrow();
        HeapWatch heap = new HeapWatch();
        loop.repeat(RETRY_NANOS, () -> !closed, () -> {
            if (heap.ranOut(lease, loop.now())) {
                requireRenewal();
            }
        });
        // Until a client list is read, names are mirrored in its store. That is safe, so a slow read does not fail the
        // start.
        loop.scheduler()
                .await(
                        loop.call(() -> first.attach(tables)),
                        first.storesOf(0).getFirst().timeoutNanos());
    }

    /** One for each use case, in their order. */
    List<LockTable> tables() {
        return tables;
    }

    /** A full heap can also end a thread of a store's client library, which only a new connection replaces. */
    private void requireRenewal() {
        Connections connections = current;
        for (Session session : connections == null ? List.<Session>of() : connections.sessions()) {
            if (!session.isAvailable(loop.now())) {
                throw new IllegalStateException(session.connection() + " has not worked since the heap ran out");
            }
        }
    }

    /** In the engine loop. It is repeated until it gets through. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes.
    private void discardState() {
        failures++;
        Connections old = current;
        if (old != null) {
            long linger = tables.stream()
                    .mapToLong(table ->
                            table.holdCount() == 0 ? 0 : table.context().lingerNanos())
                    .max()
                    .orElseThrow();
            closeFailedAt = loop.now() + linger;
            old.stop();
            failed.set(old);
            failedSessions = old.sessions();
            current = null;
        }
        tables.forEach(LockTable::detach);
        loop.repeat(RETRY_NANOS, () -> current == null && !closed, () -> {
            if (!connecting.get() && loop.now() - closeFailedAt >= 0) {
                loop.scheduler().callback(this::reconnect);
            }
        });
    }

    private void reconnect() {
        if (!connecting.compareAndSet(false, true)) {
            return;
        }
        try {
            closeFailed();
            if (current == null && !closed) {
                int failuresBefore = failures;
                Connections next = Connections.open(useCases, loop, events, failedSessions);
                if (!loop.call(() -> failures == failuresBefore && attach(next))) {
                    next.leave();
                }
            }
        } catch (LockException e) {
            Log.warn("The lock client cannot connect again yet: " + e.getMessage());
            loop.scheduler().sleep(4 * RETRY_NANOS);
        } finally {
            connecting.set(false);
        }
    }

    private boolean attach(Connections next) {
        if (closed) {
            return false;
        }
        current = next;
        failedSessions = List.of();
        var _ = next.attach(tables);
        loop.info("The lock client has connected again");
        return true;
    }

    private void closeFailed() {
        Connections old = failed.getAndSet(null);
        if (old != null) {
            old.close();
        }
    }

    void close() {
        Connections last = loop.<@Nullable Connections>call(() -> {
            closed = true;
            return current;
        });
        if (last != null) {
            last.leave();
        }
        closeFailed();
    }
}
