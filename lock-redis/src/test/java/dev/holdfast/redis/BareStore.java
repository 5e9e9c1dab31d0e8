package dev.holdfast.redis;

import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A store with nothing above it to renew, retry or look again, in the namespace {@code bare}. */
final class BareStore implements LockStore.Listener, AutoCloseable {
    private static final AtomicLong NUMBERS = new AtomicLong();

    /** The tokens of the grants that were pushed, by claim. */
    final Map<String, Long> pushed = new ConcurrentHashMap<>();

    final LockStore store;
    private final String clientId = "%016d".formatted(NUMBERS.incrementAndGet());

    BareStore(String plainUrl) {
        this(plainUrl, Duration.ofMinutes(5), Duration.ZERO);
    }

    BareStore(String plainUrl, Duration lease, Duration grace) {
        String[] url = plainUrl.split("/+", -1);
        Map<String, Object> fixed = Map.of(
                "scheme",
                url[0].replace(":", ""),
                "endpoints",
                List.of(url[1].split(",")),
                "path",
                url.length > 2 ? url[2] : "",
                "namespace",
                "bare",
                "nativeLayout",
                false,
                "durationOption",
                grace,
                "lease",
                lease,
                "timeout",
                Duration.ofSeconds(10),
                "clientId",
                clientId,
                "toString",
                plainUrl);
        Object config = Proxy.newProxyInstance(
                StoreConfig.class.getClassLoader(),
                new Class<?>[] {StoreConfig.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "nanoTime" -> System.nanoTime();
                    case "redact", "booleanOption" -> arguments[arguments.length - 1];
                    default -> fixed.get(method.getName());
                });
        Backend backend = plainUrl.startsWith("redlock") ? new RedLockBackend() : new RedisBackend();
        store = backend.open((StoreConfig) config, this);
    }

    Claim claim(String name, Mode mode) {
        return new Claim(Name.of(name), clientId + "." + NUMBERS.incrementAndGet(), mode, "host=test");
    }

    Claim claim(String name) {
        return claim(name, Mode.EXCLUSIVE);
    }

    Outcome apply(Request.Action action, Claim claim) {
        return store.apply(List.of(new Request(action, claim, 0))).join().get(0);
    }

    Outcome renew(Claim claim) {
        return store.renew(List.of(claim)).join().get(0);
    }

    /** Claims a free name, and returns the token. */
    long take(Claim claim) {
        return ((Outcome.Granted) apply(Request.Action.ENQUEUE, claim)).token();
    }

    @Override
    public void granted(String claimId, long token) {
        pushed.put(claimId, token);
    }

    @Override
    public void wake(String claimId) {}

    @Override
    public void gone(String claimId) {}

    @Override
    public void resync() {}

    @Override
    public void close() {
        store.close();
    }
}
