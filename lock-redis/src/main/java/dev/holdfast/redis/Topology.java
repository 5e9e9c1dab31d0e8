package dev.holdfast.redis;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.redisson.client.RedisRedirectException;
import org.redisson.client.RedisTryAgainException;

/**
 * Which server is the primary, and until when its word counts.
 *
 * <p>A primary that is cut off with its clients goes on answering after a replica has replaced it. So where there are
 * witnesses (most Sentinels, most of the Cluster's primaries, or a hosted address), a lease runs from when they last
 * called it healthy, which is before any promotion, and so it ends within the new primary's grace. The old primary could
 * also expire a claim that has moved on to the new one, and grant to a rival. So an answer counts only within 0.3 of a
 * lease of that time, and {@code contended.lua} carries no claim over that could expire so soon.
 */
abstract class Topology {
    private static final long MOVE_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    final StoreConfig config;
    final Loop loop;
    private final long lease;
    private CompletableFuture<Boolean> asking = CompletableFuture.completedFuture(true);

    Topology(Dialer dialer) {
        config = dialer.config;
        loop = dialer.loop;
        lease = config.lease().toNanos();
    }

    /** A node's reply, and the time that leases in it run from. */
    record Answer<T>(Node node, T reply, long asOf) {}

    /** The primary of a slot; if it is not known, any node. */
    abstract Node owner(int slot);

    /** The primaries, in a steady order. */
    abstract List<Node> primaries();

    /** Asks the witnesses, on the loop. It follows a failover, and sets {@link Node#vouchedAt}. */
    abstract CompletableFuture<Boolean> ask();

    /** Dials the URL's addresses afresh, on the loop, and moves to where they lead now. */
    abstract CompletableFuture<?> followAddresses();

    /** Which deployment each address of the URL leads to, if it can list several. */
    Map<String, String> clusters() {
        return Map.of();
    }

    /** Blocks for the first look at the servers. */
    void open() {
        Futures.await(refresh());
    }

    boolean hasWitnesses() {
        return true;
    }

    /** Whether a grant counts that {@code via} delivered, from the node with this replication id. */
    boolean trusts(Node via, String replicationId) {
        return isVouchedFor(via, config.nanoTime());
    }

    /** Asks the witnesses, unless that is under way. */
    final CompletableFuture<Boolean> refresh() {
        return loop.call(() -> {
            if (asking.isDone()) {
                asking = ask();
            }
            return asking;
        });
    }

    /** Asks the witnesses if a heartbeat would otherwise lose much of its lease. It never fails. */
    final CompletableFuture<Boolean> beforeRenewal(int slot) {
        return config.nanoTime() - owner(slot).vouchedAt < lease / 10
                ? CompletableFuture.completedFuture(true)
                : refresh().exceptionally(error -> false);
    }

    /** Sends a request to a slot's primary, and accepts the reply if the witnesses vouch for that server. */
    final <T> CompletableFuture<Answer<T>> send(int slot, Function<Node, CompletableFuture<T>> request) {
        return send(slot, request, config.nanoTime() + config.timeout().toNanos() / 2);
    }

    private <T> CompletableFuture<Answer<T>> send(
            int slot, Function<Node, CompletableFuture<T>> request, long deadline) {
        Node node = owner(slot);
        long sentAt = config.nanoTime();
        CompletableFuture<T> replied = request.apply(node);
        if (!hasWitnesses()) {
            return replied.thenApply(reply -> new Answer<>(node, reply, sentAt));
        }
        return replied.thenCompose(reply -> vouched(node, reply, sentAt)).exceptionallyCompose(error -> {
            CompletableFuture<Boolean> refreshed = refresh();
            Throwable cause = Futures.cause(error).getCause();
            boolean neverRan = cause instanceof RedisRedirectException || cause instanceof RedisTryAgainException;
            if (!neverRan || config.nanoTime() - deadline > 0) {
                return CompletableFuture.failedFuture(error);
            }
            return refreshed
                    .thenCompose(done -> loop.pause(owner(slot) == node ? MOVE_RETRY_NANOS : 0))
                    .thenCompose(over -> send(slot, request, deadline));
        });
    }

    private <T> CompletableFuture<Answer<T>> vouched(Node node, T reply, long sentAt) {
        long repliedAt = config.nanoTime();
        return (isVouchedFor(node, repliedAt) ? CompletableFuture.completedFuture(true) : refresh()).thenApply(done -> {
            if (!isVouchedFor(node, repliedAt)) {
                throw new LockUnavailableException("Redis at " + node.address + " answers, but the witnesses of "
                        + config + " do not confirm that it is still a primary");
            }
            long vouchedAt = node.vouchedAt;
            return new Answer<>(node, reply, vouchedAt - sentAt < 0 ? vouchedAt : sentAt);
        });
    }

    final boolean isVouchedFor(Node node, long time) {
        return !hasWitnesses() || time - node.vouchedAt < lease * 3 / 10;
    }
}
