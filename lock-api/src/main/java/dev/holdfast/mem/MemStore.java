package dev.holdfast.mem;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One client's view of a {@link MemSpace}. Every call is answered before it returns. */
public final class MemStore implements LockStore {
    private final MemSpace space;
    private final StoreConfig config;
    private final Listener listener;

    /** A view of {@code space}, whose clients all read one clock. */
    public MemStore(MemSpace space, StoreConfig config, Listener listener) {
        this.space = space;
        this.config = config;
        this.listener = listener;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        List<Outcome> outcomes = new ArrayList<>(batch.size());
        for (Request request : batch) {
            outcomes.add(space.apply(request, listener, config.nanoTime(), lease().toNanos()));
        }
        space.deliverNotices();
        return completedFuture(outcomes);
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
        List<Outcome> outcomes = space.renew(claims, config.nanoTime(), lease().toNanos());
        space.deliverNotices();
        return completedFuture(outcomes);
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        List<StoredClaim> claims = space.claims(name, config.nanoTime());
        space.deliverNotices();
        return completedFuture(claims);
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return completedFuture(new Page(space.names(prefix), null));
    }

    @Override
    public CompletableFuture<@Nullable StoredRecord> read(Name key) {
        CompletableFuture<@Nullable StoredRecord> found = new CompletableFuture<>();
        found.complete(space.records.read(key, config.nanoTime()));
        return found;
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return completedFuture(space.records.all(config.nanoTime()));
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        return completedFuture(space.records.compareAndSet(key, expected, value, life, config.nanoTime()));
    }

    @Override
    public Duration lease() {
        return config.lease();
    }

    @Override
    public int maxInFlight() {
        return Integer.MAX_VALUE;
    }

    @Override
    public void close() {}
}
