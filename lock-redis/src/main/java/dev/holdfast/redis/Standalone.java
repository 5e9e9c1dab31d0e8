package dev.holdfast.redis;

import dev.holdfast.LockUnavailableException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * One address, which leads to the only primary that there is.
 *
 * <p>A host fails over by promoting a replica and pointing the address at it, and may leave connections to the old
 * primary open. That server cannot tell a promoted replica from a dead one, but the address can. So a server that
 * replicates is vouched for while all of its replicas follow it, and otherwise by a new connection that reaches it.
 *
 * <p>The address can also give a stale answer. A promoted server names its predecessor, so a client never goes back to
 * that one, and tells the clients that it leaves behind there.
 */
final class Standalone extends Topology {
    private final Options options;
    private final Scripts scripts;
    private final Node node;
    private volatile boolean admitted;
    private volatile boolean replicates;
    private volatile String vouchedId = "";

    /** Whether only a new connection can vouch for the server. It belongs to the loop. */
    private boolean doubted;

    /** The replication id that the open connection last showed. It belongs to the loop. */
    private String currentId = "";

    /** The replication ids of primaries that have a successor. It belongs to the loop. */
    private final Set<String> deposed = new HashSet<>();

    Standalone(Target target, Options options, Scripts scripts, Runnable resync) {
        super(target.data());
        this.options = options;
        this.scripts = scripts;
        node = new Node(target.data(), target.seeds().getFirst(), this::admit, resync);
    }

    @Override
    Node owner(int slot) {
        return node;
    }

    @Override
    List<Node> primaries() {
        return List.of(node);
    }

    @Override
    boolean hasWitnesses() {
        return replicates;
    }

    /** The subscription has a connection of its own, which may still lead to an old primary. */
    @Override
    boolean trusts(Node via, String replicationId) {
        return !replicates || (replicationId.equals(vouchedId) && super.trusts(via, replicationId));
    }

    @Override
    CompletableFuture<Boolean> ask() {
        if (options.grace().isZero()) {
            return CompletableFuture.completedFuture(true); // A new primary would not wait for this one's holders.
        }
        long askedAt = config.nanoTime();
        return scripts.replicas(node).thenCompose(seen -> {
            currentId = seen.id();
            deposed.add(seen.deposedId());
            // The server stops missing a replica after a while, which a client that was away or cut off must not trust.
            doubted |= seen.missesOne()
                    || deposed.contains(seen.id())
                    || (replicates && askedAt - node.vouchedAt > config.lease().toNanos());
            replicates |= seen.replicates();
            return doubted ? redial(askedAt) : CompletableFuture.completedFuture(vouch(seen, askedAt));
        });
    }

    @Override
    CompletableFuture<?> followAddresses() {
        // While it is in doubt, each heartbeat's question to the witness is a dial already.
        return doubted && replicates ? CompletableFuture.completedFuture(true) : node.followAddress(this::leave);
    }

    /** Vouches for the server that a new connection reaches. */
    private CompletableFuture<Boolean> redial(long askedAt) {
        return node.followAddress(this::leave)
                .thenCompose(followed -> scripts.replicas(node))
                .thenApply(seen -> {
                    requireCurrent(node, seen.id(), seen.deposedId());
                    return vouch(seen, askedAt);
                });
    }

    private CompletableFuture<Reply> leave(Node old) {
        return !currentId.isEmpty() && deposed.contains(currentId)
                ? scripts.depose(old, currentId)
                : scripts.leave(old);
    }

    private void requireCurrent(Node reached, String id, String deposedId) {
        deposed.add(deposedId);
        if (!id.isEmpty() && deposed.contains(id)) {
            throw new LockUnavailableException("Redis at " + reached.address + " is a former primary, which a promoted"
                    + " replica has replaced. If the address is meant to lead there again, restart that server.");
        }
    }

    private boolean vouch(Scripts.Replicas seen, long askedAt) {
        currentId = seen.id();
        vouchedId = seen.id();
        node.vouchedAt = askedAt;
        doubted = seen.missesOne();
        replicates = seen.replicates();
        return true;
    }

    private void admit(Node connected, ServerInfo info) {
        info.require(options, false);
        requireCurrent(connected, info.get("master_replid"), info.get("master_replid2"));
        if (!admitted) {
            info.requirePrimary();
            admitted = true;
        }
    }
}
