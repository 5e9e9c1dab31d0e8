package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.spi.Name;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes a name that nobody waits for, and releases it. That shows the {@link TokenWatch} how far the store's sequence has
 * come while this client makes no other claim. It runs in the engine loop.
 */
final class TokenProbe implements ClaimHandle.Listener {
    private static final Name NAME = Name.reserved("probe");

    private final ClaimTable claims;
    private @Nullable StoreClaim claim;

    TokenProbe(ClaimTable claims) {
        this.claims = claims;
    }

    /** Does nothing while the last one may be in the store, so an outage piles up none. */
    void send() {
        if (claim == null || claim.isOver()) {
            claim = claims.enterReserved(NAME, claims.connection().details(), this);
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
        if (claim != null) {
            claim.release(0, false, new CompletableFuture<>());
        }
    }
}
