package dev.holdfast.etcd;

import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.awaitility.core.ConditionFactory;

/** Waits with bounds that a loaded machine keeps. */
final class Waits {
    static final Duration LONG = Duration.ofSeconds(60);

    private Waits() {}

    static ConditionFactory eventually() {
        return await().atMost(LONG).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(25));
    }

    /** A hold that belongs to no thread. */
    static Hold take(LockClient client, String name) {
        return client.lock(name).acquireAsync(LONG).join();
    }

    /** Asks for a lock that is held, and returns once the claim is in the store. */
    static CompletableFuture<Hold> queue(LockClient client, String name) {
        int before = waiters(client, name);
        CompletableFuture<Hold> waiter = client.fairLock(name).acquireAsync(LONG);
        eventually().until(() -> waiters(client, name) > before);
        return waiter;
    }

    static void staysValid(Hold hold, Duration time) {
        await().during(time)
                .atMost(time.plus(LONG))
                .failFast(() -> !hold.isValid())
                .until(hold::isValid);
    }

    private static int waiters(LockClient client, String name) {
        return client.inspect(name).orElseThrow().waiters().size();
    }
}
