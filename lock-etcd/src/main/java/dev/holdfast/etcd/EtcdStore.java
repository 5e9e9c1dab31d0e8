package dev.holdfast.etcd;

import dev.holdfast.Finding;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClusterCheck;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** One client's connection to etcd: it joins the parts, and turns their failures into the library's exceptions. */
final class EtcdStore implements LockStore {
    private final StoreConfig config;
    private final Layout layout;
    private final Connection connection;
    private final Session session;
    private final Watches watches;
    private final OwnClaims own;
    private final Claims claims;
    private final Heartbeat heartbeat;
    private final Queues queues;
    private final Records records;
    private final @Nullable ClusterCheck clusterCheck;
    private final int maxBatch;

    private EtcdStore(StoreConfig config, Listener listener, int maxTxnOps) {
        this.config = config;
        // A claim takes two operations; the fence and a nested Txn take one each. Sixty-three of the largest claims
        // also fit in etcd's 1.5 MiB.
        maxBatch = Math.min(63, (maxTxnOps - 2) / 2);
        layout = new Layout(config.namespace(), config.nativeLayout());
        connection = new Connection(config, layout, listener::resync);
        session = new Session(config, connection, layout, listener::resync, ended -> reportGone(ended, listener));
        watches = new Watches(connection, layout, listener);
        own = new OwnClaims(config.clientId(), layout, session::fence);
        queues = new Queues(connection, layout);
        claims = new Claims(config, layout, session, own, watches, queues);
        heartbeat = new Heartbeat(config, connection, layout, session, own, claims, maxBatch);
        records = new Records(connection, layout);
        ClusterProbe probe = connection.clusterProbe();
        clusterCheck = probe == null ? null : new ClusterCheck(config, probe, listener::resync);
    }

    static LockStore open(StoreConfig config, Listener listener) {
        EtcdStore store = new EtcdStore(config, listener, maxTxnOps(config));
        try {
            store.connection
                    .open()
                    .thenCompose(connected -> store.checkTxnLimit())
                    .thenCompose(checked -> store.session.ready())
                    // A JVM's first renewal loads many classes, so it comes before any hold depends on it.
                    .thenCompose(granted -> store.session.renew())
                    .join();
            if (store.clusterCheck != null) {
                store.clusterCheck.start(store.lease());
            }
            return store;
        } catch (CompletionException e) {
            store.close();
            throw Failures.explain(config, e);
        }
    }

    /** The client's registration is among these claims, and nothing may be granted on the strength of it. */
    private void reportGone(Lease ended, Listener listener) {
        for (OwnClaim claim : own.all()) {
            OwnClaim.Stored stored = claim.stored();
            if (stored != null && stored.lease().id == ended.id) {
                listener.gone(claim.claim.id());
            }
        }
    }

    private static int maxTxnOps(StoreConfig config) {
        String text = config.option("max-txn-ops");
        if (text == null) {
            return 128;
        }
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) < 4) {
            throw new LockConfigException("The option max-txn-ops of " + config + " is " + Name.quote(text)
                    + ". Give the server's --max-txn-ops, a whole number of at least 4.");
        }
        return Integer.parseInt(text);
    }

    /** A server that takes less than a full batch says so now, and not first under load. */
    private CompletableFuture<?> checkTxnLimit() {
        Op[] neverRun = new Op[2 * maxBatch + 2];
        Arrays.fill(neverRun, Op.get(layout.probe(), GetOption.DEFAULT));
        return connection.repeatable(
                client -> client.getKVClient().txn().Else(neverRun).commit());
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        return claims.apply(batch);
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> live) {
        watches.closeIdle();
        return refusal() == null
                ? explained(heartbeat.renew(live))
                : CompletableFuture.completedFuture(Collections.nCopies(live.size(), Outcome.GONE));
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return explained(queues.claims(name));
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return explained(queues.names(prefix, cursor));
    }

    @Override
    public CompletableFuture<@Nullable StoredRecord> read(Name key) {
        LockException refusal = refusal();
        return this.<@Nullable StoredRecord>explained(
                refusal == null ? records.read(key) : CompletableFuture.failedFuture(refusal));
    }

    /** While there is one, every claim is reported gone, and the engine cannot make the read that it needs to grant. */
    private @Nullable LockException refusal() {
        return clusterCheck == null ? null : clusterCheck.refusal();
    }

    @Override
    public CompletableFuture<Map<String, String>> clusters() {
        return clusterCheck == null ? LockStore.super.clusters() : clusterCheck.clusters();
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return explained(records.all());
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        return explained(records.compareAndSet(key, expected, value, life));
    }

    @Override
    public boolean hasOneSequence() {
        return true;
    }

    @Override
    public Duration lease() {
        return session.ttl();
    }

    @Override
    public int maxBatch() {
        return maxBatch;
    }

    /**
     * A Txn costs the server as much as a dozen claims in it, so near a fast server one full batch beats several small
     * ones. Each millisecond that even the fastest Txn takes is spent waiting, and is worth another batch.
     */
    @Override
    public int maxInFlight() {
        return (int) Math.min(4, 1 + session.fastestTxn().toMillis());
    }

    @Override
    public void checkName(Name name) {
        layout.check(name);
    }

    @Override
    public CompletableFuture<List<Finding>> diagnose() {
        return new Diagnosis(config, connection, layout).run();
    }

    @Override
    public void close() {
        if (clusterCheck != null) {
            clusterCheck.close();
        }
        watches.close();
        records.close();
        session.close();
        connection.close();
    }

    private <T extends @Nullable Object> CompletableFuture<T> explained(CompletableFuture<T> call) {
        return call.exceptionally(failure -> {
            throw Failures.explain(config, failure);
        });
    }
}
