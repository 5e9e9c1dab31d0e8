package dev.holdfast.zookeeper;

import static java.util.Objects.requireNonNull;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import org.jspecify.annotations.Nullable;

/** What this client knows of one of its claims, from the first request until it is known to be gone. */
final class Ticket {
    final Tree tree;
    Claim claim;

    /** The bytes that it takes of its session's {@linkplain Tickets budget}. */
    int cost;

    private @Nullable String lock;

    /** The node's name; null until its creation is confirmed. */
    @Nullable
    String node;

    /** The transaction that created the node. */
    long zxid;

    /** The {@link Session#replies} when that was confirmed. An older listing lacks the node. */
    long createdAt;

    /** Whether the parent was created with the node, and no rival has been seen since. */
    boolean alone;

    /** Whether the claim was released or reported gone, so that nothing more may be done for it. */
    boolean ended;

    Ticket(Tree tree, Claim claim) {
        this.tree = tree;
        this.claim = claim;
    }

    /** The path of its parent. */
    String lock() {
        if (lock == null) {
            lock = tree.layout().lock(claim.name());
        }
        return lock;
    }

    /** Drops what can be worked out again, since a claim that lasts is seldom touched. */
    void shrink() {
        lock = null;
    }

    Session session() {
        return tree.session();
    }

    String path() {
        return lock() + "/" + requireNonNull(node);
    }

    /** Whether the node is known to have been made, in a session that lives, and has not been given up. */
    boolean isLive() {
        return node != null && !ended && session().isAlive();
    }

    long token() {
        return Outcome.Granted.tokenOf(zxid);
    }

    Outcome granted() {
        return new Outcome.Granted(token(), session().expiresAt());
    }

    Outcome kept() {
        return new Outcome.Kept(session().expiresAt());
    }
}
