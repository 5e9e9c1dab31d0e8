package dev.holdfast.tck;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One client's connection to a {@link BrokenServer}. */
record BrokenStore(BrokenServer server, Duration lease, LockStore.Listener listener) implements LockStore {
    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        return completedFuture(
                batch.stream().map(request -> server.apply(this, request)).toList());
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
        return completedFuture(
                claims.stream().map(claim -> server.renew(this, claim)).toList());
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return completedFuture(server.claims(name));
    }

    @Override
    public CompletableFuture<Page> names(String prefix, String cursor) {
        return completedFuture(new Page(
                server.names().stream()
                        .filter(name -> name.text().startsWith(prefix))
                        .toList(),
                null));
    }

    @Override
    public CompletableFuture<StoredRecord> read(Name key) {
        return completedFuture(server.read(key));
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return completedFuture(List.copyOf(server.records().values()));
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(Name key, String expected, String value, Duration life) {
        return completedFuture(server.compareAndSet(key, expected, value, life));
    }

    @Override
    public long tokenSkew() {
        return Outcome.Granted.PASSES + 1;
    }

    @Override
    public void close() {}
}
