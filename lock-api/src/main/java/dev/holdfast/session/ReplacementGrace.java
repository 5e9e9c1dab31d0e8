package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.config.Durations;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.SharedSettings;
import dev.holdfast.store.StoreConnection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The time for which a client grants nothing after its store was replaced: the longest lease or grace of any client that
 * it saw there, after which every hold in the old store has ended. It runs in the engine loop.
 */
final class ReplacementGrace {
    private final StoreConnection connection;
    private long lengthMillis;
    private long endsAt;
    private @Nullable LockException cause;

    ReplacementGrace(StoreConnection connection) {
        this.connection = connection;
    }

    /** Goes on from what an earlier session of this client knew. */
    void inherit(ReplacementGrace earlier) {
        lengthMillis = earlier.lengthMillis;
        endsAt = earlier.endsAt;
        cause = earlier.cause;
    }

    /** Takes in the clients on the client list. A shorter grace counts only once their store is known to be the same. */
    void saw(List<RegisteredClient> clients, ControlWatch identity) {
        long longest = longest(connection.sharedSettings());
        for (RegisteredClient client : clients) {
            longest = Math.max(longest, longest(client.settings()));
        }
        if (longest >= lengthMillis) {
            lengthMillis = longest;
        } else {
            long shorter = longest;
            long before = lengthMillis;
            identity.refresh(() -> lengthMillis = cause == null && lengthMillis == before ? shorter : lengthMillis);
        }
    }

    private static long longest(SharedSettings client) {
        return Math.max(client.leaseMillis(), client.graceMillis());
    }

    /** Starts the grace, or starts it again, and returns the reason to give to holders and waiters. */
    LockException start(long now) {
        endsAt = now + TimeUnit.MILLISECONDS.toNanos(lengthMillis);
        cause = new LockUnavailableException(
                connection + " was replaced or has lost its data, so this client grants nothing" + " for "
                        + Durations.show(Duration.ofMillis(lengthMillis)) + ", until every earlier hold has ended");
        return cause;
    }

    /** Why nothing may be granted; null outside a grace. */
    @Nullable
    LockException refusal(long now) {
        if (cause != null && now - endsAt >= 0) {
            cause = null;
        }
        return cause;
    }
}
