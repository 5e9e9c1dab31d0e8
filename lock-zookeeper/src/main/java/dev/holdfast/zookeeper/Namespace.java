package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.framework.api.BackgroundCallback;
import org.apache.curator.framework.api.CuratorEvent;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;

/**
 * Prepares a namespace. Its root is made through Curator, so the application's {@code ACLProvider} applies, and every
 * other node gets the root's ACL.
 */
final class Namespace {
    private Namespace() {}

    /** Keeps the root to its creator. Anyone may list the nodes above it and add to them, but not delete from them. */
    static ACLProvider privateTo(String root) {
        List<ACL> above = new ArrayList<>(ZooDefs.Ids.CREATOR_ALL_ACL);
        above.add(new ACL(ZooDefs.Perms.CREATE | ZooDefs.Perms.READ, ZooDefs.Ids.ANYONE_ID_UNSAFE));
        return new ACLProvider() {
            @Override
            public List<ACL> getDefaultAcl() {
                return ZooDefs.Ids.CREATOR_ALL_ACL;
            }

            @Override
            public List<ACL> getAclForPath(String path) {
                return root.startsWith(path + "/") ? above : getDefaultAcl();
            }
        };
    }

    /** The ACL for our nodes. The root is created if it is missing. */
    static CompletableFuture<List<ACL>> acl(CuratorFramework curator, String root, String store) {
        Start read = callback -> curator.getACL().inBackground(callback).forPath(root);
        Start create = callback -> curator.create()
                .creatingParentsIfNeeded()
                .inBackground(callback)
                .forPath(root, Session.EMPTY);
        return call(read)
                .thenCompose(first -> code(first) != Code.NONODE
                        ? completedFuture(first)
                        : call(create)
                                .thenCompose(made -> code(made) == Code.OK || code(made) == Code.NODEEXISTS
                                        ? call(read)
                                        : completedFuture(made)))
                .thenApply(event -> {
                    // With a missing parent that it may not create, Curator reports the missing parent.
                    Code code = code(event) == Code.NONODE ? Code.NOAUTH : code(event);
                    List<ACL> acl = new Reply<>(code, event.getACLList(), root, store).get();
                    // Digests are hidden from a user who may not administer the node.
                    boolean hidden =
                            acl.stream().anyMatch(entry -> entry.getId().getId().endsWith(":x"));
                    return hidden ? ZooDefs.Ids.CREATOR_ALL_ACL : acl;
                });
    }

    /** Creates the buckets, in one transaction, unless they are there. */
    static CompletableFuture<Boolean> furnish(Tree tree) {
        List<String> skeleton = tree.layout().skeleton();
        return tree.session().stat(skeleton.get(0)).thenCompose(found -> {
            if (found.orAbsent() != null) {
                return completedFuture(false);
            }
            List<Op> ops = skeleton.stream()
                    .map(path -> tree.create(path, Session.EMPTY, CreateMode.PERSISTENT))
                    .toList();
            return tree.session()
                    .write(ops)
                    .thenApply(reply ->
                            reply.code() != Code.NODEEXISTS && !reply.get().isEmpty());
        });
    }

    /** Fails without the right to delete, with which locks could be taken but not released. */
    static CompletableFuture<?> checkRights(Tree tree) {
        String probe = tree.layout().root() + "/probe";
        return tree.session()
                .write(List.of(tree.create(probe, Session.EMPTY, CreateMode.PERSISTENT), Op.delete(probe, -1)))
                .thenApply(Reply::get);
    }

    private interface Start {
        void with(BackgroundCallback callback) throws Exception;
    }

    private static CompletableFuture<CuratorEvent> call(Start start) {
        CompletableFuture<CuratorEvent> event = new CompletableFuture<>();
        try {
            start.with((client, result) -> event.complete(result));
        } catch (Exception e) {
            event.completeExceptionally(e);
        }
        return event;
    }

    private static Code code(CuratorEvent event) {
        return Code.get(event.getResultCode());
    }
}
