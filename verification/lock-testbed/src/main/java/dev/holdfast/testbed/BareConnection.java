package dev.holdfast.testbed;

import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A store with no engine above it: nothing re-checks, renews or retries unless the test does. */
public class BareConnection implements AutoCloseable {
    private static final AtomicLong NUMBERS = new AtomicLong();

    public final String clientId = "%016d".formatted(NUMBERS.incrementAndGet());

    /** Each call of the listener, as its method's name and the claim's id: {@code granted 0000000000000001.2}. */
    public final BlockingQueue<String> notices = new LinkedBlockingQueue<>();

    /** The tokens of the grants that were pushed, by claim. */
    public final Map<String, Long> pushed = new ConcurrentHashMap<>();

    /** Added to the store's clock. */
    public final AtomicLong skew = new AtomicLong();

    public final LockStore store;

    /** {@code config} has what the methods of {@link StoreConfig} return, by their names. The rest have plain defaults. */
    protected BareConnection(Backend backend, Map<String, ?> config) {
        StoreConfig answers = proxy(StoreConfig.class, (self, method, arguments) -> {
            Object given = config.get(method.getName());
            return given != null
                    ? given
                    : switch (method.getName()) {
                        case "clientId" -> clientId;
                        case "nanoTime" -> System.nanoTime() + skew.get();
                        case "path" -> "";
                        case "nativeLayout" -> false;
                        case "booleanOption", "durationOption", "redact" -> arguments[arguments.length - 1];
                        default -> null;
                    };
        });
        store = backend.open(answers, proxy(LockStore.Listener.class, (self, method, arguments) -> {
            if (method.getName().equals("granted")) {
                pushed.put((String) arguments[0], (Long) arguments[1]);
            }
            notices.add(method.getName() + (arguments == null ? "" : " " + arguments[0]));
            return null;
        }));
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    /** A new claim, which has not been sent. */
    public Claim claim(String name, Mode mode) {
        return new Claim(Name.of(name), clientId + "." + NUMBERS.incrementAndGet(), mode, "host=test");
    }

    public Claim claim(String name) {
        return claim(name, Mode.EXCLUSIVE);
    }

    public Outcome apply(Request.Action action, Claim claim) {
        return only(store.apply(List.of(new Request(action, claim, 0))));
    }

    public Outcome renew(Claim claim) {
        return only(store.renew(List.of(claim)));
    }

    /** Claims a free name, and returns the token. */
    public long take(Claim claim) {
        return ((Outcome.Granted) apply(Request.Action.ENQUEUE, claim)).token();
    }

    private static Outcome only(CompletableFuture<List<Outcome>> answer) {
        return answer.copy().orTimeout(60, TimeUnit.SECONDS).join().get(0);
    }

    @Override
    public void close() {
        store.close();
    }
}
