package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a use case's claims go: one store, or two while it moves. */
interface Claims {
    /** Starts a claim. Call it inside the guard. For {@code inTurn}, see {@link dev.holdfast.spi.Request#inTurn}. */
    Ticket open(Name name, Mode mode, String details, boolean waits, boolean inTurn, Ticket.Owner owner);

    /** Why the store seems not to answer for a name; null if it does. Call it inside the guard. */
    @Nullable
    LockException trouble(Name name, long now);

    /** The sessions in use, which the route drives and closes. */
    List<Session> sessions();

    /** The stores that decide now. The first gives the tokens. */
    List<Link> deciding();

    /** Does what is due. Call it inside the guard, often. */
    void tick(long now);
}
