package dev.holdfast.tck;

import static java.util.Objects.requireNonNull;

import dev.holdfast.BackendInfo;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Lets one client's open store be swapped for another namespace's, for a backend whose test has no second server. */
final class MovableBackend implements Backend {
    private final Backend backend;
    private final Map<String, String> clusters;
    private volatile @Nullable Runnable move;

    /** Its stores answer {@link LockStore#clusters} with {@code clusters}. */
    MovableBackend(Backend backend, Map<String, String> clusters) {
        this.backend = backend;
        this.clusters = clusters;
    }

    static String otherNamespace(String namespace) {
        return namespace + "-other";
    }

    @Override
    public BackendInfo info() {
        return backend.info();
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        StoreConfig other = Tap.intercept(
                StoreConfig.class,
                (method, args) -> method.getName().equals("namespace")
                        ? otherNamespace(config.namespace())
                        : Tap.invoke(config, method, args));
        AtomicReference<LockStore> current = new AtomicReference<>(backend.open(config, listener));
        move = () -> {
            requireNonNull(current.get()).close();
            current.set(backend.open(other, listener));
        };
        return Tap.intercept(
                LockStore.class,
                (method, args) -> method.getName().equals("clusters")
                        ? CompletableFuture.completedFuture(clusters)
                        : Tap.invoke(requireNonNull(current.get()), method, args));
    }

    /** Swaps the store that was opened last. */
    void move() {
        requireNonNull(move).run();
    }
}
