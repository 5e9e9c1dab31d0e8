package com.example.directory;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs each call as one transaction on the {@link State}, on a thread of its own, since file I/O blocks. */
final class DirectoryStore implements LockStore {
    private final SharedFile file;
    private final StoreConfig config;
    private final Map<String, Name> waiting = new HashMap<>(); // by claim id; only the thread uses it
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread daemon = new Thread(task, "holdfast-dir");
        daemon.setDaemon(true);
        return daemon;
    });

    DirectoryStore(SharedFile file, StoreConfig config, Listener listener) {
        this.file = file;
        this.config = config;
        var unused = thread.scheduleWithFixedDelay(() -> wake(listener), 10, 10, TimeUnit.MILLISECONDS);
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        long expiresAt = config.nanoTime() + lease().toNanos();
        return transact(
                true,
                state -> batch.stream()
                        .map(request -> {
                            Claim claim = request.claim();
                            Outcome outcome = state.apply(request.action(), claim, lease(), expiresAt);
                            if (outcome instanceof Outcome.Kept) waiting.put(claim.id(), claim.name());
                            return outcome;
                        })
                        .toList());
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
        long expiresAt = config.nanoTime() + lease().toNanos();
        return transact(
                true,
                state -> claims.stream()
                        .map(claim -> state.apply(Request.Action.CHECK, claim, lease(), expiresAt))
                        .map(outcome -> outcome instanceof Outcome.Gone ? outcome : new Outcome.Kept(expiresAt))
                        .toList());
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return transact(false, state -> state.claims(name));
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return transact(
                false,
                state -> new Page(
                        state.queues.keySet().stream()
                                .filter(name -> name.text().startsWith(prefix))
                                .toList(),
                        null));
    }

    @Override
    public CompletableFuture<@Nullable StoredRecord> read(Name key) {
        return transact(false, state -> state.records.get(key));
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return transact(false, state -> List.copyOf(state.records.values()));
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        return transact(true, state -> {
            StoredRecord old = state.records.get(key);
            if (!Objects.equals(expected, old == null ? null : old.value())) return false;
            state.records.compute(key, (k, v) -> value == null ? null : new StoredRecord(key, value, life));
            return true;
        });
    }

    @Override
    public Duration lease() {
        return config.lease();
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    /** Nothing pushes from a directory, so one poll serves all of this client's waiters. */
    private void wake(Listener listener) {
        if (waiting.isEmpty()) return;
        var unused = transact(false, state -> {
            Set<String> ready = new HashSet<>(waiting.keySet());
            for (Name name : Set.copyOf(waiting.values())) {
                state.claims(name).stream()
                        .filter(c -> !c.granted())
                        .forEach(c -> ready.remove(c.claim().id()));
            }
            ready.forEach(listener::wake);
            return waiting.keySet().removeAll(ready);
        });
    }

    /** A write starts again from the newer state if another client committed first. */
    private <T extends @Nullable Object> CompletableFuture<T> transact(boolean write, Function<State, T> step) {
        long deadline = config.nanoTime() + config.timeout().toNanos();
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        while (config.nanoTime() - deadline < 0) {
                            SharedFile.Version version = file.read();
                            State state = new State(version.lines());
                            T result = step.apply(state);
                            if (!write || file.replace(version, state.lines())) return result;
                        }
                        throw new IOException("No commit within " + config.timeout());
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                thread);
    }
}
