package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.Finding;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClusterCheck;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;

/** Runs each call on the {@link Serial}, in the current session, and follows Curator from one session to the next. */
final class ZooKeeperStore implements LockStore {
    private final StoreConfig config;
    private final Connection connection;
    private final Listener listener;
    private final Layout layout;
    private final List<ACL> acl;
    private final Serial serial = new Serial();
    private final Claims claims;
    private final Records records;
    private final ConnectionStateListener onStateChange = (client, state) -> serial.execute(() -> stateChanged(state));
    private final @Nullable ClusterProbe probe;
    private final @Nullable ClusterCheck clusterCheck;
    private Tree tree;
    private @Nullable Pulse pulse;
    private boolean closed;
    private boolean mayHaveNodes;
    private volatile Duration lease;
    private volatile long longestTickNanos = Long.MAX_VALUE;

    private ZooKeeperStore(StoreConfig config, Connection connection, Listener listener, Layout layout, List<ACL> acl) {
        this.config = config;
        this.connection = connection;
        this.listener = listener;
        this.layout = layout;
        this.acl = acl;
        this.claims = new Claims(config, serial, listener, connection.chroot());
        this.records = new Records(config::nanoTime);
        ZooKeeper handle = connection.handle();
        if (handle == null) {
            throw new LockUnavailableException("The connection to ZooKeeper at " + config + " was closed");
        }
        this.tree = treeOf(handle);
        this.lease = config.lease();
        this.probe = connection.isOwn()
                ? new ClusterProbe(config, connection, layout.root(), () -> call(Tree::writeRoot))
                : null;
        this.clusterCheck = probe == null ? null : new ClusterCheck(config, probe, listener::resync);
    }

    static LockStore open(StoreConfig config, Listener listener) {
        Connection connection = new Connection(config);
        ZooKeeperStore store = null;
        boolean opened = false;
        try {
            connection.awaitConnected();
            Layout layout = new Layout(connection.base(), config.namespace(), config.nativeLayout());
            List<ACL> acl = result(Namespace.acl(connection.curator(), layout.root(), config.toString()), config);
            store = new ZooKeeperStore(config, connection, listener, layout, acl);
            store.start();
            opened = true;
            return store;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockUnavailableException("Interrupted while connecting to ZooKeeper at " + config, e);
        } finally {
            if (!opened && store != null) {
                store.close();
            } else if (!opened) {
                connection.close();
            }
        }
    }

    private static <T> T result(CompletableFuture<T> future, StoreConfig config) throws InterruptedException {
        try {
            return future.get(config.timeout().toNanos(), NANOSECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw e.getCause() instanceof LockException known
                    ? known
                    : new LockUnavailableException("ZooKeeper at " + config + " did not answer in time", e);
        }
    }

    private void start() throws InterruptedException {
        connection.curator().getConnectionStateListenable().addListener(onStateChange);
        Session.Members members = result(
                call(now -> survey().thenCombine(Namespace.checkRights(now), (found, allowed) -> found)
                        .thenCompose(found -> Namespace.furnish(now).thenApply(made -> found))),
                config);
        if (members.hasObservers()) {
            longestTickNanos = connection.longestTick(tree.session().handle()).toNanos();
            result(call(now -> survey()), config);
        }
        if (clusterCheck != null) {
            clusterCheck.start(lease);
        } else if (members.count() > 0) {
            // Nothing shows when the leader last heard of a borrowed session, until a contact of ours is old enough.
            Duration wait = tree.session().reportDelay().plus(lease.dividedBy(20));
            System.getLogger(ZooKeeperStore.class.getName())
                    .log(
                            System.Logger.Level.INFO,
                            "Waiting " + wait.toMillis() + " ms, until the ensemble's leader is sure"
                                    + " to have heard from the application's ZooKeeper session");
            Thread.sleep(wait);
        }
    }

    /** Learns what kind of server this connection reached, and what it granted. */
    private CompletableFuture<Session.Members> survey() {
        Session session = tree().session();
        return session.members(longestTickNanos).thenApply(members -> {
            lease = Duration.ofMillis(session.handle().getSessionTimeout());
            if (members.count() > 0 && pulse == null && !closed) {
                pulse = new Pulse(serial, this::tree, connection, lease);
            }
            return members;
        });
    }

    private Tree treeOf(ZooKeeper handle) {
        return new Tree(new Session(handle, connection.leaseOf(handle), serial, config), layout, acl);
    }

    /** The namespace in the current session. Until Curator has replaced one that ended, its requests fail at once. */
    private Tree tree() {
        Session session = tree.session();
        if (!session.isAlive() && !closed) {
            ZooKeeper handle = connection.handle();
            if (handle != null && !handle.equals(session.handle())) {
                tree = treeOf(handle);
                // A new session can be with another ensemble, and Curator's notice could come after its first reply.
                listener.resync();
            }
            claims.sessionEnded(session);
        }
        return tree;
    }

    private void stateChanged(ConnectionState state) {
        if (closed) {
            Futures.inBackground(clear());
        } else if (state.isConnected()) {
            Futures.inBackground(survey());
            listener.resync();
        } else {
            tree();
        }
    }

    private <T extends @Nullable Object> CompletableFuture<T> call(Function<Tree, CompletableFuture<T>> work) {
        return serial.submit(() -> {
            if (closed) {
                throw new LockUnavailableException("The connection to ZooKeeper at " + config + " is closed");
            }
            Tree now = tree();
            SSLHandshakeException failure =
                    probe == null || now.session().handle().getState().isConnected() ? null : probe.handshakeFailure();
            if (failure != null) {
                throw new LockUnavailableException(Tls.explain(config, failure));
            }
            return work.apply(now);
        });
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        return call(now -> claims.apply(now, batch));
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> renewed) {
        if (refusal() != null) {
            return completedFuture(Collections.nCopies(renewed.size(), Outcome.GONE));
        }
        return call(now -> claims.renew(now, renewed).thenApply(outcomes -> {
            records.sweepIfDue(now);
            return outcomes;
        }));
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return call(now -> Listings.claims(now, name));
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return call(now -> Listings.names(now, prefix, cursor));
    }

    @Override
    public CompletableFuture<@Nullable StoredRecord> read(Name key) {
        LockException refusal = refusal();
        return this.<@Nullable StoredRecord>call(
                now -> refusal == null ? records.read(now, key) : CompletableFuture.failedFuture(refusal));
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
        return call(records::all);
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        return call(now -> records.compareAndSet(now, key, expected, value, life));
    }

    @Override
    public boolean hasOneSequence() {
        return true;
    }

    @Override
    public Duration lease() {
        return lease;
    }

    /** So that a release which others wait for is not held up by claims that are still being flushed. */
    @Override
    public int maxInFlight() {
        return 3;
    }

    @Override
    public void checkName(Name name) {
        String fault = layout.isNative(name) ? Layout.nativeFault(name.text()) : null;
        if (fault != null) {
            throw new IllegalArgumentException("With layout=native, " + name + " cannot be a lock's name: " + fault);
        }
    }

    @Override
    public CompletableFuture<List<Finding>> diagnose() {
        CompletableFuture<List<Finding>> servers =
                connection.isOwn() ? Diagnosis.servers(connection, config.timeout()) : completedFuture(List.of());
        return call(now -> survey())
                .thenCombine(
                        servers,
                        (members, findings) -> Stream.concat(
                                        findings.stream(),
                                        Stream.of(
                                                Diagnosis.members(members.count()),
                                                Diagnosis.session(config.lease(), lease, connection.isOwn()),
                                                Diagnosis.privileges(acl, layout.root())))
                                .toList());
    }

    @Override
    public void close() {
        if (clusterCheck != null) {
            clusterCheck.close();
        }
        CompletableFuture<Boolean> cleared = serial.submit(() -> {
            if (closed) {
                return completedFuture(true);
            }
            closed = true;
            mayHaveNodes = !claims.isEmpty();
            if (pulse != null) {
                pulse.close();
            }
            CompletableFuture<Boolean> clearing = clear();
            return tree.session().handle().getState().isConnected() ? clearing : completedFuture(false);
        });
        try {
            cleared.get(connection.closeWait().toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException ignored) {
            // The nodes go with our own session, or when the application's next connects.
        }
        connection.close();
    }

    /** A borrowed session outlives this store, so this is tried at each change of state until it works or is moot. */
    private CompletableFuture<Boolean> clear() {
        return claims.clear(tree, mayHaveNodes).handle((done, failure) -> {
            if (failure == null || !tree.session().isAlive()) {
                connection.curator().getConnectionStateListenable().removeListener(onStateChange);
            }
            return failure == null;
        });
    }
}
