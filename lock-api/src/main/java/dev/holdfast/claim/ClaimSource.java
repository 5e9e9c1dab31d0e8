package dev.holdfast.claim;

import dev.holdfast.LockException;
import dev.holdfast.spi.Name;
import dev.holdfast.store.StoreConnection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a use case's claims go: one store, two during a migration, or more while names are mirrored. It runs in the
 * engine loop.
 */
public interface ClaimSource {
    /** Starts a claim. */
    ClaimHandle open(ClaimRequest request, ClaimHandle.Listener listener);

    /** Why the store seems not to answer for a name; null if it does. */
    @Nullable
    LockException trouble(Name name, long now);

    /** Why a grant's lease ran out. */
    LockException lapse();

    /** Whether the stores that decide answer, and let this client lock. */
    boolean isAvailable(long now);

    /** The stores that decide now. The first gives the tokens. */
    List<StoreConnection> deciding();
}
