package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static dev.holdfast.zookeeper.Fixtures.result;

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
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;

/** A store with no engine above it, so no heartbeat and no second look. */
final class BareStore implements AutoCloseable {
    private static final AtomicInteger CLIENTS = new AtomicInteger();

    final String clientId = "%016d".formatted(CLIENTS.incrementAndGet());
    final LockStore store;

    /** Each call of the listener, as its method's name and first argument. */
    final List<String> notices = new CopyOnWriteArrayList<>();

    private int claims;

    BareStore(String address, String namespace) {
        this(address, namespace, null);
    }

    BareStore(String address, String namespace, CuratorFramework connection) {
        StoreConfig config = proxy(StoreConfig.class, (self, method, arguments) -> switch (method.getName()) {
            case "connection" -> connection;
            case "endpoints" -> List.of(address);
            case "toString" -> address;
            case "path" -> "";
            case "namespace" -> namespace;
            case "clientId" -> clientId;
            case "lease", "timeout" -> LONG;
            case "nanoTime" -> System.nanoTime();
            case "nativeLayout", "booleanOption" -> false;
            default -> null;
        });
        store = new ZooKeeperBackend().open(config, proxy(LockStore.Listener.class, (self, method, arguments) -> {
            notices.add(method.getName() + (arguments == null ? "" : " " + arguments[0]));
            return null;
        }));
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    Claim claim(String name, Mode mode) {
        return new Claim(Name.of(name), clientId + "." + ++claims, mode, "details");
    }

    Outcome apply(Request.Action action, Claim claim) throws Exception {
        return result(store.apply(List.of(new Request(action, claim, 0)))).get(0);
    }

    @Override
    public void close() {
        store.close();
    }
}
