package dev.holdfast.etcd;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;

/** A store with no engine above it: nothing re-checks, renews or retries unless the test does. */
final class BareStore implements LockStore.Listener, AutoCloseable {
    private static final AtomicLong IDS = new AtomicLong();

    final BlockingQueue<String> notices = new LinkedBlockingQueue<>();

    /** Added to the store's clock. */
    final AtomicLong skew = new AtomicLong();

    final LockStore store;
    private final String clientId = HexFormat.of().toHexDigits(IDS.incrementAndGet());

    /** Opens over an address or a jetcd client. */
    BareStore(Object server, String namespace) {
        StoreConfig config = (StoreConfig) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {StoreConfig.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "connection" -> server instanceof String ? null : server;
                    case "endpoints" -> List.of(server);
                    case "path" -> "";
                    case "namespace" -> namespace;
                    case "nativeLayout" -> false;
                    case "booleanOption" -> arguments[1];
                    case "lease" -> Duration.ofSeconds(60);
                    case "timeout" -> Duration.ofSeconds(3);
                    case "clientId" -> clientId;
                    case "nanoTime" -> System.nanoTime() + skew.get();
                    case "redact" -> arguments[0];
                    case "toString" -> "etcd";
                    default -> null;
                });
        store = new EtcdBackend().open(config, this);
    }

    Claim claim(String name, Mode mode) {
        return new Claim(Name.of(name), clientId + "." + IDS.incrementAndGet(), mode, "details");
    }

    Outcome apply(Request.Action action, Claim claim) {
        return store.apply(List.of(new Request(action, claim, 0))).join().get(0);
    }

    @Override
    public void wake(String claimId) {
        notices.add("wake " + claimId);
    }

    @Override
    public void granted(String claimId, long token) {
        notices.add("granted " + claimId);
    }

    @Override
    public void gone(String claimId) {
        notices.add("gone " + claimId);
    }

    @Override
    public void resync() {}

    @Override
    public void close() {
        store.close();
    }
}
