package dev.holdfast.session;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.StoreConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Reads which clients are registered in a store, from time to time. It runs in the engine loop. */
final class ClientListWatch implements RepeatedRead.Handler<List<StoredClaim>> {
    /** The least time between two reads, for each client on the client list. It keeps a large fleet's load linear. */
    private static final long NANOS_PER_CLIENT = TimeUnit.MILLISECONDS.toNanos(50);

    private final RepeatedRead<List<StoredClaim>> reads;
    private final Consumer<List<RegisteredClient>> reader;
    private final Consumer<LockException> onFailure;
    private long readAt;
    private int size;

    ClientListWatch(
            StoreConnection connection, Consumer<List<RegisteredClient>> reader, Consumer<LockException> onFailure) {
        this.reads = new RepeatedRead<>(connection, store -> store.claims(RegisteredClient.LIST), this);
        this.reader = reader;
        this.onFailure = onFailure;
        this.readAt = connection.scheduler().nanoTime();
    }

    /** Runs {@code then} after a read that was sent after this call. */
    void refresh(Runnable then) {
        reads.refresh(then);
    }

    /** Reads if the last read is older than {@code interval}. */
    void tick(long now, long interval) {
        reads.retry();
        if (now - readAt >= Math.max(interval, size * NANOS_PER_CLIENT)) {
            readAt = now;
            reads.sendIfIdle();
        }
    }

    @Override
    public void answered(List<StoredClaim> claims, long sentAt) {
        List<RegisteredClient> clients = new ArrayList<>();
        for (StoredClaim claim : claims) {
            try {
                clients.add(RegisteredClient.read(claim));
            } catch (LockConfigException damaged) {
                // A client does not start beside such a claim, but one that is running has no reason to stop.
            }
        }
        size = clients.size();
        reader.accept(clients);
    }

    @Override
    public void failed(LockException cause) {
        onFailure.accept(cause);
    }
}
