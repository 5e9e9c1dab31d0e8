package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.spi.Name;
import org.jspecify.annotations.Nullable;

/** A session's checks on each grant, before a holder gets it. It runs in the engine loop. */
interface GrantGate {
    /** What the store's token for a claim that is sent now must exceed. */
    long tokenFloor();

    /** A token did not, so the store has gone back. Every claim fails. */
    void tokensFellTo(long storeToken);

    /** Takes note of a grant. Returns why it may not be used; null if it may. */
    @Nullable
    LockException admit(Name name, long storeToken);

    /** The registration within which a grant is valid; null if the client has none. */
    @Nullable
    RegistrationLease leaseFor(Name name);

    /** Runs {@code then} once the store is known to be the one that the client registered in. */
    void whenIdentified(Runnable then);

    /** The token for a holder. */
    long handOut(Name name, long storeToken);

    /** Why a lease ran out. */
    LockException lapse();
}
