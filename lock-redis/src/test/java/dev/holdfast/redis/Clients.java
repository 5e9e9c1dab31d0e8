package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Opens clients and servers for one test and closes them after it; and the ways in which the tests wait. */
final class Clients implements AfterEachCallback {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    /** The lease and the restart grace of {@link #guarded}. */
    static final Duration LEASE = Duration.ofSeconds(3);

    private final List<AutoCloseable> open = new ArrayList<>();

    <T extends AutoCloseable> T add(T resource) {
        open.add(0, resource);
        return resource;
    }

    /** Connects with keys such as {@code lease=1s}. */
    LockClient connect(String url, String... settings) {
        LockClient.Builder builder = LockClient.builder().url(url).set("holdfast.close-wait", "0");
        for (String setting : settings) {
            String[] pair = setting.split("=", 2);
            builder.set("holdfast." + pair[0], pair[1]);
        }
        return add(builder.build());
    }

    /** Connects with the safety settings on, and a short lease. */
    LockClient guarded(String plainUrl) {
        return connect(plainUrl, "lease=" + LEASE, "restart-grace=" + LEASE);
    }

    /** What the backend logs from now on. */
    List<String> log() {
        return log("");
    }

    /** The part of that which names an address, for a test that runs beside others. */
    List<String> log(String address) {
        List<String> logged = new CopyOnWriteArrayList<>();
        Handler handler = new StreamHandler() {
            @Override
            public synchronized void publish(LogRecord entry) {
                if (entry.getMessage().contains(address)) {
                    logged.add(entry.getMessage());
                }
            }
        };
        Logger log = Logger.getLogger("dev.holdfast.redis");
        log.addHandler(handler);
        add(() -> log.removeHandler(handler));
        return logged;
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        for (AutoCloseable resource : open) {
            resource.close();
        }
        open.clear();
    }

    static ConditionFactory soon() {
        return Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    static Hold hold(LockClient client, String name) {
        return ask(client, name).join();
    }

    static CompletableFuture<Hold> ask(LockClient client, String name) {
        return client.lock(name).acquireAsync(PATIENCE);
    }

    /** Asks for a name that is held, and returns once the store shows a waiter. */
    static CompletableFuture<Hold> waitFor(LockClient client, String name) {
        CompletableFuture<Hold> waiter = ask(client, name);
        soon().until(() -> !client.inspect(name).orElseThrow().waiters().isEmpty());
        return waiter;
    }

    static void assertStaysValid(Hold hold, Duration time) {
        for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() - end < 0; ) {
            assertThat(hold.isValid()).as("the hold is valid").isTrue();
            LockSupport.parkNanos(10_000_000);
        }
    }

    /** Waits for a rival's grant, and checks that the earlier hold was invalid by then and has a lower token. */
    static Hold assertTakesOver(CompletableFuture<Hold> rival, Hold earlier) {
        assertThat(rival.thenApply(granted -> earlier.isValid()).join())
                .as("the earlier hold is still valid")
                .isFalse();
        assertThat(rival.join().token()).isGreaterThan(earlier.token());
        return rival.join();
    }
}
