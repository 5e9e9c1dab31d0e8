package dev.holdfast.zookeeper;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Outcome;
import java.util.HashMap;
import java.util.Map;

/** The names on which this client waits, and what their {@link Line}s share. */
final class Lines {
    final Serial serial;
    final Tickets tickets;
    final LockStore.Listener listener;

    /** Whether the session is ours alone, so that a watch can be taken off the server without disturbing another. */
    final boolean ownsSession;

    private final Map<String, Line> byLock = new HashMap<>();

    Lines(Serial serial, Tickets tickets, LockStore.Listener listener, boolean ownsSession) {
        this.serial = serial;
        this.tickets = tickets;
        this.listener = listener;
        this.ownsSession = ownsSession;
    }

    Line of(Ticket ticket) {
        Line line = byLock.get(ticket.lock());
        if (line == null || !line.tree().equals(ticket.tree)) {
            line = new Line(this, ticket.tree, ticket.lock());
            byLock.put(ticket.lock(), line);
        }
        return line;
    }

    /** Stops waiting for a claim. */
    void leave(Ticket ticket) {
        Line line = byLock.get(ticket.lock());
        if (line != null) {
            line.leave(ticket);
        }
    }

    /** A release was just sent. If others of ours wait on that name, a look right behind it saves a round trip. */
    void releasing(Ticket ticket) {
        Line line = byLock.get(ticket.lock());
        if (line != null && line.watches(ticket)) {
            line.lookAgain();
        }
    }

    void ended(String lock, Line line) {
        byLock.remove(lock, line);
    }

    static Outcome failed(Throwable cause) {
        return new Outcome.Failed(
                cause instanceof LockException known
                        ? known
                        : new LockUnavailableException("A request to ZooKeeper failed", cause));
    }
}
