package dev.holdfast.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.spi.StoreConfig;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.LeaseOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The client's one lease, and the fence that stops its late writes.
 *
 * <p><b>A lease is renewed only in the Raft term that granted it.</b> A deposed leader can go on answering keep-alives,
 * and before etcd 3.4.31 and 3.5.13 it revokes, when it wakes, the leases that it saw run out. So a renewal counts only
 * if a write then commits in the same term. After an election the session takes a lease that the old leader has not
 * seen, and the heartbeat moves the claims to it.
 *
 * <p><b>A Txn that went unanswered cannot land after a later one.</b> Each Txn belongs to an epoch, and runs only if the
 * session key holds no higher one. An unknown outcome starts a new epoch, which the next Txn stores.
 *
 * <p><b>Another cluster grants nothing unannounced.</b> It has no session key, so no Txn runs there before a new lease is
 * taken, and the engine hears of that first. This holds on the application's client too, and behind a proxy.
 */
final class Session {
    /** Sorts above every epoch. */
    private static final ByteSequence RETIRED = Layout.bytes("retired");

    private static final long NO_TERM = -1;
    private static final long CLOSE_MILLIS = 500;

    private final StoreConfig config;
    private final Connection connection;
    private final Layout layout;
    private final Runnable onNewLease;
    private final Consumer<Lease> onLeaseEnded;
    private final AtomicLong epoch = new AtomicLong();
    private final AtomicLong fastest = new AtomicLong(Long.MAX_VALUE);

    private volatile @Nullable Lease current;
    private volatile @Nullable CompletableFuture<Lease> replacing;

    Session(
            StoreConfig config,
            Connection connection,
            Layout layout,
            Runnable onNewLease,
            Consumer<Lease> onLeaseEnded) {
        this.config = config;
        this.connection = connection;
        this.layout = layout;
        this.onNewLease = onNewLease;
        this.onLeaseEnded = onLeaseEnded;
    }

    Duration ttl() {
        Lease lease = current;
        return lease == null ? config.lease() : lease.ttl;
    }

    Duration fastestTxn() {
        return Duration.ofNanos(fastest.get());
    }

    /** A lease that will outlast the wait for the next heartbeats. It takes I/O only if two were missed. */
    CompletableFuture<Lease> ready() {
        CompletableFuture<Lease> next = replacing;
        if (next != null) {
            return next;
        }
        Lease lease = current;
        return lease != null && !lease.retired && lease.expiresAt() - config.nanoTime() > lease.ttl.toNanos() / 5 * 3
                ? completedFuture(lease)
                : renew();
    }

    /** The latest lease, whatever is left of it. */
    Lease latest() {
        return requireNonNull(current);
    }

    /** Extends the lease, or takes a new one if it may have ended or the leader has changed. */
    CompletableFuture<Lease> renew() {
        Lease lease = current;
        long askedAt = config.nanoTime();
        // Keep-alives whose replies never arrive must not keep the keys of lost holds alive for ever.
        if (lease == null || lease.retired || askedAt - lease.expiresAt() > 0) {
            return replace(lease);
        }
        return connection
                .repeatable(client -> client.getLeaseClient().keepAliveOnce(lease.id))
                .thenApply(reply -> reply.getTTL() > 0 ? reply.getHeader().getRaftTerm() : NO_TERM)
                .exceptionallyCompose(
                        failure -> Failures.isLeaseGone(failure) ? completedFuture(NO_TERM) : failedFuture(failure))
                .thenCompose(term -> term == lease.term ? commitsIn(term) : completedFuture(false))
                .thenCompose(proved -> {
                    if (!proved) {
                        return replace(lease);
                    }
                    lease.renewed(askedAt);
                    return completedFuture(lease);
                });
    }

    /** Stops every Txn begun so far from landing after any that is begun from now on. */
    void fence() {
        epoch.incrementAndGet();
    }

    /** Whether every Txn that was given up is known to be shut out. */
    boolean isFenced() {
        return latest().fence.get() >= epoch.get();
    }

    /** Deletes a key outside any Txn, where no fence can stop it from landing late. */
    CompletableFuture<?> delete(ByteSequence key) {
        return connection.once(client -> client.getKVClient().delete(key));
    }

    /**
     * Runs operations in one Txn. If the reply has not succeeded, none of them ran, and they may be tried again.
     *
     * @param operations called once the Txn has its epoch, so what it sees is no older than any fence that it passes
     */
    CompletableFuture<TxnResponse> commit(Lease lease, Supplier<List<Op>> operations) {
        long mine = epoch.get();
        List<Op> then = new ArrayList<>(operations.get());
        if (lease.fence.get() < mine) {
            then.add(lease.put(lease.key, epochValue(mine)));
        }
        long sentAt = config.nanoTime();
        return connection
                .once(client -> client.getKVClient()
                        .txn()
                        .If(new Cmp(lease.key, Cmp.Op.LESS, CmpTarget.value(epochValue(mine + 1))))
                        .Then(then.toArray(new Op[0]))
                        .Else(Op.get(lease.key, GetOption.DEFAULT))
                        .commit())
                .whenComplete((reply, failure) -> {
                    if (failure != null) {
                        if (!Failures.isDenied(failure) && !Failures.isFull(failure)) {
                            fence();
                        }
                    } else if (reply.isSucceeded()) {
                        lease.fence.accumulateAndGet(mine, Math::max);
                        fastest.accumulateAndGet(config.nanoTime() - sentAt, Math::min);
                    } else if (reply.getGetResponses().get(0).getKvs().stream()
                            .allMatch(key -> key.getValue().equals(RETIRED))) {
                        lease.retired = true;
                    }
                });
    }

    /** Frees what is left on the lease, if the server answers soon. Otherwise the lease runs out. */
    void close() {
        Lease lease = current;
        if (lease != null) {
            connection
                    .once(client -> client.getLeaseClient().revoke(lease.id))
                    .handle((revoked, failure) -> true)
                    .completeOnTimeout(false, CLOSE_MILLIS, MILLISECONDS)
                    .join();
        }
    }

    private CompletableFuture<Boolean> commitsIn(long term) {
        return connection.commitNothing().thenApply(commit -> commit.getRaftTerm() == term);
    }

    private CompletableFuture<Lease> replace(@Nullable Lease old) {
        CompletableFuture<Lease> next = new CompletableFuture<>();
        synchronized (this) {
            CompletableFuture<Lease> running = replacing;
            Lease lease = current;
            if (running != null) {
                return running;
            }
            if (lease != null && lease != old) {
                return completedFuture(lease);
            }
            replacing = next;
        }
        var _ = grant().thenCompose(lease -> install(lease, old)).whenComplete((lease, failure) -> {
            synchronized (this) {
                current = failure == null ? lease : old;
                replacing = null;
            }
            if (failure == null) {
                next.complete(lease);
            } else {
                next.completeExceptionally(failure);
            }
        });
        return next;
    }

    private CompletableFuture<Lease> grant() {
        long seconds = Records.secondsRoundedUp(config.lease());
        return connection.get(layout.probe(), GetOption.DEFAULT).thenCompose(before -> {
            long term = before.getHeader().getRaftTerm();
            long askedAt = config.nanoTime();
            return connection
                    .repeatable(client -> client.getLeaseClient().grant(seconds))
                    .thenApply(reply -> new Lease(
                            reply.getID(),
                            Duration.ofSeconds(reply.getTTL()),
                            term,
                            layout.session(reply.getID()),
                            askedAt));
        });
    }

    /** Creates the new session key, and shuts the old one to all Txns. A repeat of this changes nothing. */
    private CompletableFuture<Lease> install(Lease lease, @Nullable Lease old) {
        List<Op> then = new ArrayList<>();
        then.add(lease.put(lease.key, epochValue(0)));
        if (old != null) {
            Cmp exists = new Cmp(old.key, Cmp.Op.GREATER, CmpTarget.version(0));
            then.add(Txns.when(exists, old.put(old.key, RETIRED)));
        }
        return connection
                .repeatable(client -> client.getKVClient()
                        .txn()
                        .If(Txns.createdAt(lease.key, 0))
                        .Then(then.toArray(new Op[0]))
                        .commit())
                .thenCompose(installed -> old == null
                        ? completedFuture(lease)
                        : announceAfter(old).thenApply(told -> lease));
    }

    /** Tells of a new lease before anything is granted on it, and of the old one's end if it has been revoked. */
    private CompletableFuture<?> announceAfter(Lease old) {
        return connection
                .repeatable(client -> client.getLeaseClient().timeToLive(old.id, LeaseOption.DEFAULT))
                .handle((reply, failure) -> {
                    if (failure == null && reply.getGrantedTTL() == 0) {
                        onLeaseEnded.accept(old);
                    }
                    onNewLease.run();
                    return true;
                });
    }

    private static ByteSequence epochValue(long epoch) {
        return Layout.bytes(HexFormat.of().toHexDigits(epoch));
    }
}
