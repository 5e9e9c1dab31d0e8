package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.KeeperException.Code;
import org.jspecify.annotations.Nullable;

/** Shows the claims and names of all clients. */
final class Listings {
    private static final int BUCKETS_PER_PAGE = 32;
    private static final int PATHS_PER_PAGE = 1024;

    private Listings() {}

    static CompletableFuture<List<StoredClaim>> claims(Tree tree, Name name) {
        String lock = tree.layout().lock(name);
        return tree.barrier()
                .thenCompose(now -> tree.queue(lock))
                .thenCompose(queue -> Futures.each(queue, node -> tree.session().data(lock + "/" + node.name(), null))
                        .thenApply(contents -> describe(name, queue, contents)));
    }

    private static List<StoredClaim> describe(Name name, List<ClaimNode> queue, List<Reply<Session.Data>> contents) {
        List<StoredClaim> claims = new ArrayList<>();
        List<Mode> modes = new ArrayList<>();
        boolean granted = true;
        for (int i = 0; i < queue.size(); i++) {
            ClaimNode node = queue.get(i);
            Session.Data data = contents.get(i).orAbsent();
            if (data != null) {
                Claim claim = node.claim(name, data.bytes());
                modes.add(claim.mode());
                granted = granted && Turn.of(modes, modes.size() - 1) instanceof Turn.Go;
                long token = granted && !node.isForeign()
                        ? Outcome.Granted.tokenOf(data.stat().getCzxid())
                        : 0;
                claims.add(new StoredClaim(claim, granted, token, null));
            }
        }
        return claims;
    }

    static CompletableFuture<LockStore.Page> names(Tree tree, String prefix, @Nullable String cursor) {
        return tree.barrier()
                .thenCompose(now -> tree.layout().isNative()
                        ? walk(tree, prefix, cursor)
                        : buckets(tree, prefix, cursor == null ? 0 : Integer.parseInt(cursor)));
    }

    private static CompletableFuture<LockStore.Page> buckets(Tree tree, String prefix, int from) {
        int to = from + BUCKETS_PER_PAGE;
        String encoded = Name.encode(prefix);
        return Futures.each(tree.layout().lockBuckets().subList(from, to), tree::children)
                .thenApply(buckets -> new LockStore.Page(
                        buckets.stream()
                                .flatMap(List::stream)
                                .filter(child -> child.startsWith(encoded))
                                .map(Name::decode)
                                .toList(),
                        to < Layout.LOCK_BUCKETS ? Integer.toString(to) : null));
    }

    /** Native names are anywhere in the tree. The cursor has the paths still to visit, one on each line. */
    private static CompletableFuture<LockStore.Page> walk(Tree tree, String prefix, @Nullable String cursor) {
        String start = prefix.contains("/") ? Layout.parentOf(prefix) : "";
        if (!start.isEmpty() && Layout.nativeFault(start) != null) {
            return completedFuture(new LockStore.Page(List.of(), null));
        }
        List<String> paths = cursor == null ? List.of(start) : cursor.lines().toList();
        List<String> visited = paths.subList(0, Math.min(paths.size(), PATHS_PER_PAGE));
        String base = tree.layout().base();
        return Futures.each(visited, path -> tree.session().children((base + path).isEmpty() ? "/" : base + path, null))
                .thenApply(replies -> {
                    List<Name> names = new ArrayList<>();
                    List<String> left = new ArrayList<>(paths.subList(visited.size(), paths.size()));
                    for (int i = 0; i < visited.size(); i++) {
                        String path = visited.get(i);
                        List<String> children = readable(replies.get(i));
                        if (!path.isEmpty()
                                && path.startsWith(prefix)
                                && children.stream().anyMatch(child -> ClaimNode.parse(child) != null)) {
                            names.add(Name.of(path));
                        }
                        children.stream()
                                .map(child -> path + "/" + child)
                                .filter(below -> below.startsWith(prefix) && couldBeName(below))
                                .forEach(left::add);
                    }
                    return new LockStore.Page(names, left.isEmpty() ? null : String.join("\n", left));
                });
    }

    private static List<String> readable(Reply<List<String>> reply) {
        return reply.code() == Code.NOAUTH || reply.code() == Code.NONODE ? List.of() : reply.get();
    }

    private static boolean couldBeName(String path) {
        return path.getBytes(UTF_8).length <= Name.MAX_BYTES && Layout.nativeFault(path) == null;
    }
}
