package dev.holdfast.tck;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** One client's connection to a {@link DialledServer}, which is right in all but its one {@link ConnectionDefect}. */
final class DialledStore implements LockStore {
    private final ConnectionDefect defect;
    private final StoreConfig config;
    private final Listener listener;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
    private final Map<Name, StoredRecord> remembered = new HashMap<>();
    private BrokenStore first;
    private Socket socket;

    DialledStore(ConnectionDefect defect, StoreConfig config, Listener listener) {
        this.defect = defect;
        this.config = config;
        this.listener = listener;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        return call(store -> store.apply(batch));
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
        return call(store -> store.renew(claims));
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return call(store -> store.claims(name));
    }

    @Override
    public CompletableFuture<Page> names(String prefix, String cursor) {
        return call(store -> store.names(prefix, cursor));
    }

    @Override
    public CompletableFuture<StoredRecord> read(Name key) {
        return call(store -> switch (defect) {
            case READS_RECORDS_FROM_ITS_FIRST_SERVER -> first.read(key);
            case REMEMBERS_DELETED_RECORDS ->
                store.read(key).thenApply(found -> remembered.compute(key, (same, old) -> found == null ? old : found));
            default -> store.read(key);
        });
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return call(BrokenStore::records);
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(Name key, String expected, String value, Duration life) {
        return call(store -> store.compareAndSet(key, expected, value, life));
    }

    @Override
    public CompletableFuture<Map<String, String>> clusters() {
        Map<String, String> clusters = new HashMap<>();
        if (defect != ConnectionDefect.HIDES_ITS_CLUSTERS) {
            // Each of these servers is a cluster of its own.
            config.endpoints(0).forEach(endpoint -> clusters.put(endpoint, endpoint));
        }
        return CompletableFuture.completedFuture(clusters);
    }

    @Override
    public Duration lease() {
        return config.lease();
    }

    @Override
    public void close() {
        thread.execute(this::disconnect);
        thread.shutdown();
    }

    private <T> CompletableFuture<T> call(Function<BrokenStore, CompletableFuture<T>> request) {
        return CompletableFuture.supplyAsync(() -> request.apply(reach()).join(), thread);
    }

    /** Finds out which server is at the address now. */
    private BrokenStore reach() {
        boolean dialling = socket == null;
        try {
            if (dialling) {
                URI address = URI.create("//" + config.endpoints(0).getFirst());
                socket = new Socket(address.getHost(), address.getPort());
                socket.setTcpNoDelay(true);
                Duration patience = defect == ConnectionDefect.DIALS_FOR_A_WHOLE_LEASE ? lease() : config.timeout();
                socket.setSoTimeout((int) patience.toMillis());
            }
            socket.getOutputStream().write(0);
            int port = new DataInputStream(socket.getInputStream()).readInt();
            BrokenStore store = new BrokenStore(DialledServer.data(port, config.namespace()), lease(), listener);
            if (first == null) {
                first = store;
            } else if (dialling && defect != ConnectionDefect.RECONNECTS_WITHOUT_A_RESYNC) {
                listener.resync();
            }
            return store;
        } catch (IOException e) {
            disconnect();
            throw new UncheckedIOException(e);
        }
    }

    private void disconnect() {
        try (Socket old = socket) {
            socket = null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
