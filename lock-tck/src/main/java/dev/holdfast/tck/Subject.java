package dev.holdfast.tck;

import static java.util.stream.Collectors.toMap;

import dev.holdfast.BackendInfo;
import dev.holdfast.Consistency;
import dev.holdfast.LockClient;
import dev.holdfast.spi.Backend;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.UUID;
import java.util.concurrent.Semaphore;

/** The store under test, and the ways to connect to it. */
final class Subject {
    static final Duration TIMEOUT = Time.scaled(3000);

    final LockTck kit;
    final Backend backend;

    /** Starting a client library is heavy work, and a crowd of starts would make other clients miss heartbeats. */
    private final Semaphore connecting = new Semaphore(1, true);

    Subject(LockTck kit) {
        String scheme = kit.url().split(":", 2)[0].toLowerCase(Locale.ROOT);
        this.kit = kit;
        this.backend = ServiceLoader.load(Backend.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(candidate -> candidate.info().schemes().contains(scheme))
                .findFirst()
                .orElseThrow(() -> new AssertionError("No backend on the class path serves '" + scheme
                        + ":'. List yours in META-INF/services/" + Backend.class.getName()));
    }

    static String unique() {
        return UUID.randomUUID().toString().replace("-", "").substring(16);
    }

    BackendInfo info() {
        return backend.info();
    }

    /** Whether the store lives in its clients' JVM, with no network and no other process to share it with. */
    boolean inProcess() {
        return info().consistency() == Consistency.PROCESS;
    }

    boolean hasNetwork() {
        return !inProcess() && kit.networked();
    }

    Map<String, String> keys(String namespace) {
        Map<String, String> keys = new LinkedHashMap<>();
        keys.put("holdfast.url", kit.url());
        keys.put("holdfast.lease", kit.lease().toMillis() + "ms");
        keys.put("holdfast.timeout", TIMEOUT.toMillis() + "ms");
        keys.put("holdfast.close-wait", Time.scaled(1000).toMillis() + "ms");
        keys.putAll(kit.configuration());
        keys.put("holdfast.namespace", namespace);
        return keys;
    }

    LockClient.Builder builder(String namespace) {
        return builder(namespace, new Tap(backend));
    }

    LockClient.Builder builder(String namespace, Tap tap) {
        LockClient.Builder builder = tap.builder();
        keys(namespace).forEach(builder::set);
        return builder;
    }

    /** A way to the store that can be made to fail, with no client on it yet. */
    Route route(String namespace) {
        Tap tap = new Tap(backend);
        if (!hasNetwork()) {
            return new Route(builder(namespace, tap), tap, tap);
        }
        List<FaultProxy> proxies = kit.endpoints().stream().map(FaultProxy::to).toList();
        if (proxies.isEmpty()) {
            throw new AssertionError(
                    "The URL shows no host:port to put a proxy in front of. Override endpoints(), or networked()");
        }
        String url = kit.urlThrough(proxies.stream().collect(toMap(FaultProxy::target, FaultProxy::endpoint)));
        return new Route(builder(namespace, tap).url(url), new Network.Proxies(proxies), tap);
    }

    LockClient connect(String namespace) {
        return connect(builder(namespace));
    }

    LockClient connect(LockClient.Builder builder) {
        connecting.acquireUninterruptibly();
        try {
            return builder.build();
        } finally {
            connecting.release();
        }
    }

    record Route(LockClient.Builder builder, Network network, Tap tap) {}
}
