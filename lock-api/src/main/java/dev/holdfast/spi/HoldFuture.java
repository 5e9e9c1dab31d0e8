package dev.holdfast.spi;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What {@link dev.holdfast.DistributedLock#acquireAsync} returns, and what its {@code newIncompleteFuture} makes. Only
 * a decorator of locks needs this type; a backend does not.
 *
 * @param <T> a hold, or an {@code Optional} of one
 */
public abstract class HoldFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /** For the engine. */
    protected HoldFuture() {}

    /**
     * Completes with a hold that no other code has seen. If a {@code get} has given up on this future and nobody comes
     * back within a lease, the hold is closed. For that, this future must come from {@code source.newIncompleteFuture},
     * and the hold from {@code source}. It must have one stage of its maker's, such as the one that cancels the source:
     * any more are taken for callers that still wait.
     *
     * @return false if the future has ended, which leaves the hold for the caller to close
     */
    public abstract boolean handOver(T hold);
}
