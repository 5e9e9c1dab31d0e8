package dev.holdfast.redis;

import dev.holdfast.spi.StoreConfig;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Dials the URL's addresses afresh with each heartbeat, since an open connection stays with its server when the address
 * moves to another.
 *
 * <p>That other server grants nothing for a grace from its first use, which is after the move. So a lease runs from the
 * start of the latest check: one that began before the move gives a lease that ends within the grace, and a later one
 * takes this client to the new server. A dial that fails or is slow shows no other server, and so counts as a check.
 */
final class AddressWatch {
    private final StoreConfig config;
    private final Loop loop;
    private final Supplier<CompletableFuture<?>> followAddresses;
    private final boolean off;
    private final long lease;
    private volatile long checkedAt;

    /** It belongs to the loop. */
    private CompletableFuture<Boolean> checking = CompletableFuture.completedFuture(true);

    /** {@code followAddresses} runs on the loop. Make the watch before the store's first connection. */
    AddressWatch(StoreConfig config, Loop loop, Options options, Supplier<CompletableFuture<?>> followAddresses) {
        this.config = config;
        this.loop = loop;
        this.followAddresses = followAddresses;
        off = options.grace().isZero(); // Another server would not wait for this one's holders.
        lease = config.lease().toNanos();
        checkedAt = config.nanoTime();
    }

    /** How long a heartbeat may wait for a server that it can do without. */
    static long patience(StoreConfig config) {
        return Math.min(config.lease().toNanos() / 10, config.timeout().toNanos() / 3);
    }

    /** The latest time from which the lease of a request that is sent now may run. */
    long leaseStart() {
        return off ? config.nanoTime() : checkedAt;
    }

    /** Checks, unless that was just done. It never fails. */
    CompletableFuture<Boolean> beforeRenewal() {
        return checkIfOlderThan(lease / 10);
    }

    /** Checks only if heartbeats have stopped doing so. It never fails. */
    CompletableFuture<Boolean> beforeClaims() {
        return checkIfOlderThan(lease * 4 / 10);
    }

    private CompletableFuture<Boolean> checkIfOlderThan(long age) {
        return off || config.nanoTime() - checkedAt < age
                ? CompletableFuture.completedFuture(true)
                : loop.call(this::check).exceptionally(closed -> false);
    }

    private CompletableFuture<Boolean> check() {
        if (checking.isDone()) {
            long startedAt = config.nanoTime();
            checking = followAddresses
                    .get()
                    .handle((followed, error) -> true)
                    .applyToEither(loop.pause(patience(config)), over -> {
                        checkedAt = startedAt;
                        return true;
                    });
        }
        return checking;
    }
}
