package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.CreateOptions;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** A namespace as one session sees it: the steps that locks and records share. */
final class Tree {
    private final Session session;
    private final Layout layout;
    private final List<ACL> acl;
    private @Nullable CompletableFuture<Long> nextBarrier;
    private boolean barrierInFlight;

    Tree(Session session, Layout layout, List<ACL> acl) {
        this.session = session;
        this.layout = layout;
        this.acl = acl;
    }

    Session session() {
        return session;
    }

    Layout layout() {
        return layout;
    }

    Op create(String path, byte[] data, CreateMode mode) {
        return Op.create(path, data, CreateOptions.newBuilder(acl, mode).build());
    }

    /**
     * Commits a write, and gives the server's time in milliseconds. Reads sent afterwards are fresh, which {@code sync}
     * does not promise when a leader has been deposed. Callers that come during one barrier share the next.
     */
    CompletableFuture<Long> barrier() {
        CompletableFuture<Long> barrier = nextBarrier == null ? new CompletableFuture<>() : nextBarrier;
        nextBarrier = barrier;
        sendBarrier();
        return barrier;
    }

    /** Commits a barrier, and reads the root that it wrote. */
    CompletableFuture<Stat> writeRoot() {
        return barrier().thenCompose(now -> session.stat(layout.root())).thenApply(Reply::get);
    }

    private void sendBarrier() {
        CompletableFuture<Long> barrier = nextBarrier;
        if (barrier == null || barrierInFlight) {
            return;
        }
        nextBarrier = null;
        barrierInFlight = true;
        List<Op> touch = List.of(Op.setData(layout.root(), Session.EMPTY, -1));
        CompletableFuture<Long> time = session.write(touch)
                .thenCompose(reply -> reply.code() == Code.NONODE
                        ? makePath(layout.root(), CreateMode.PERSISTENT).thenCompose(made -> session.write(touch))
                        : completedFuture(reply))
                .thenApply(reply ->
                        ((OpResult.SetDataResult) reply.get().get(0)).getStat().getMtime())
                .whenComplete((millis, failure) -> {
                    barrierInFlight = false;
                    sendBarrier();
                });
        Futures.then(time, barrier::complete, barrier::completeExceptionally);
    }

    /** Creates a node and its ancestors, where they are missing. It may still be missing if it raced a removal. */
    CompletableFuture<Boolean> makePath(String path, CreateMode mode) {
        List<Op> create = List.of(create(path, Session.EMPTY, mode));
        String parent = Layout.parentOf(path);
        return session.write(create)
                .thenCompose(reply -> reply.code() == Code.NONODE && !parent.isEmpty()
                        ? makePath(parent, mode).thenCompose(made -> session.write(create))
                        : completedFuture(reply))
                .thenApply(reply -> reply.code() != Code.NODEEXISTS && reply.orAbsent() != null);
    }

    /** A node's children; none if it is missing. */
    CompletableFuture<List<String>> children(String path) {
        return session.children(path, null).thenApply(reply -> Objects.requireNonNullElse(reply.orAbsent(), List.of()));
    }

    /** The claims among a lock's children, oldest first. */
    CompletableFuture<List<ClaimNode>> queue(String lock, List<String> children) {
        List<ClaimNode> nodes = new ArrayList<>(children.size());
        List<ClaimNode> unnumbered = new ArrayList<>(0);
        for (String child : children) {
            ClaimNode node = ClaimNode.parse(child);
            if (node != null) {
                (node.sequence() == ClaimNode.EXHAUSTED ? unnumbered : nodes).add(node);
            }
        }
        nodes.sort(Comparator.comparingInt(ClaimNode::sequence));
        if (unnumbered.isEmpty()) {
            return completedFuture(nodes);
        }
        // The parent's counter has run out. Until the parent is removed, the transaction ids give the order.
        return Futures.each(unnumbered, node -> session.stat(lock + "/" + node.name()))
                .thenApply(stats -> {
                    Map<Long, ClaimNode> byAge = new TreeMap<>();
                    for (int i = 0; i < stats.size(); i++) {
                        Stat stat = stats.get(i).orAbsent();
                        if (stat != null) {
                            byAge.put(stat.getCzxid(), unnumbered.get(i));
                        }
                    }
                    nodes.addAll(byAge.values());
                    return nodes;
                });
    }

    CompletableFuture<List<ClaimNode>> queue(String lock) {
        return children(lock).thenCompose(children -> queue(lock, children));
    }
}
