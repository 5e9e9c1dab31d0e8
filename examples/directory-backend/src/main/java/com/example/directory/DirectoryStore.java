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
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs each call as one transaction on the {@link State}, on a thread of its own, since file I/O blocks. */
final class DirectoryStore implements LockStore {
    private final SharedFile file;
    private final StoreConfig config;
    private final Set<Claim> watched = new HashSet<>(); // Only the thread uses it.
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread daemon = new Thread(task, "holdfast-dir");
        daemon.setDaemon(true);
        return daemon;
    });

    DirectoryStore(SharedFile file, StoreConfig config, Listener listener) {
        this.file = file;
        this.config = config;
        var _ = thread.scheduleWithFixedDelay(() -> wake(listener), 10, 10, TimeUnit.MILLISECONDS);
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        return transact(true, state -> {
            batch.forEach(request -> watched.add(request.claim()));
            return batch.stream().map(r -> state.apply(r.action(), r.claim())).toList();
        });
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
        return transact(true, state -> claims.stream().map(state::renew).toList());
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return transact(false, state -> state.claims(name));
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return transact(false, state -> new Page(List.copyOf(state.queues.keySet()), null));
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

    /** Nothing pushes from a directory, so one poll watches each claim while it waits. A needless wake is harmless. */
    private void wake(Listener listener) {
        if (watched.isEmpty()) return;
        var _ = transact(
                false,
                state -> watched.removeIf(claim -> {
                    if (state.apply(Request.Action.CHECK, claim) instanceof Outcome.Kept) return false;
                    listener.wake(claim.id());
                    return true;
                }));
    }

    /** A write starts again from the newer state if another client committed first. */
    private <T extends @Nullable Object> CompletableFuture<T> transact(boolean write, Function<State, T> step) {
        long sentAt = config.nanoTime();
        Supplier<T> commit = () -> {
            try {
                while (config.nanoTime() - sentAt < config.timeout().toNanos()) {
                    SharedFile.Version version = file.read();
                    State state = new State(version.lines(), lease(), sentAt);
                    T result = step.apply(state);
                    if (!write || file.replace(version, state.lines())) return result;
                }
                throw new IOException("No commit within " + config.timeout());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        return CompletableFuture.supplyAsync(commit, thread);
    }
}
