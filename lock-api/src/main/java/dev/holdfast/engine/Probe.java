package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes a name that nobody waits for, and releases it. That shows the {@link TokenWatch} how far the store's sequence has
 * come while this client makes no other claim. It runs inside the guard.
 */
final class Probe implements Ticket.Owner {
    private static final Name NAME = Name.reserved("probe");

    private final Session session;
    private @Nullable StoreTicket ticket;

    Probe(Session session) {
        this.session = session;
    }

    /** Does nothing while the last one may be in the store, so an outage piles up none. */
    void send() {
        if (ticket == null || ticket.isOver()) {
            ticket = session.enter(NAME, Mode.SHARED, session.link.details(), true, this);
        }
    }

    @Override
    public void queued() {}

    @Override
    public void busy() {}

    @Override
    public void granted() {
        end();
    }

    @Override
    public void failed(LockException cause) {
        end();
    }

    private void end() {
        if (ticket != null) {
            ticket.release(0, false, new CompletableFuture<>());
        }
    }
}
