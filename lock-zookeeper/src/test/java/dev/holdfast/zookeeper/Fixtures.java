package dev.holdfast.zookeeper;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ConditionFactory;

/** What the tests share. */
final class Fixtures {
    /** Far longer than anything should take. */
    static final Duration LONG = Duration.ofSeconds(60);

    /** The server removes the empty containers of dead clients this often, rather than every minute. */
    static final String QUICK_REAPER = "-Dznode.container.checkIntervalMs=500";

    private static final AtomicInteger NAMESPACES = new AtomicInteger();

    private Fixtures() {}

    static String namespace() {
        return "n" + NAMESPACES.incrementAndGet();
    }

    static LockClient.Builder client(String url, String namespace) {
        return patient(namespace).url(url);
    }

    static LockClient.Builder patient(String namespace) {
        return LockClient.builder().namespace(namespace).set("holdfast.timeout", "20s");
    }

    static ConditionFactory eventually() {
        return await().atMost(LONG).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    static <T> T result(CompletableFuture<T> future) throws Exception {
        return future.get(LONG.toSeconds(), SECONDS);
    }
}
