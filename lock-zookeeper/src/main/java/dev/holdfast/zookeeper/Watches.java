package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Mode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;

/** The watches of one {@link Line}: on just the claims that block its oldest waiter. */
final class Watches implements Watcher {
    /** Past this many blockers, as with a large semaphore, one watch on the parent's children stands for them all. */
    private static final int MAX_SEPARATE = 16;

    private final Lines lines;
    private final Session session;
    private final String lock;
    private final Runnable onChange;

    /** For each watched path: whether it was found as expected. */
    private final Map<String, CompletableFuture<Boolean>> byPath = new HashMap<>();

    private String downgraded = "";

    Watches(Lines lines, Session session, String lock, Runnable onChange) {
        this.lines = lines;
        this.session = session;
        this.lock = lock;
        this.onChange = onChange;
    }

    boolean covers(String node) {
        return byPath.containsKey(lock + "/" + node) || byPath.containsKey(lock);
    }

    /** A claim's current mode, as far as it is known. */
    Mode modeOf(ClaimNode node) {
        return node.name().equals(downgraded) ? Mode.SHARED : node.mode();
    }

    /** Watches these claims and no others. The result says whether they stood as listed; if not, a change was reported. */
    CompletableFuture<Boolean> only(List<ClaimNode> blockers) {
        Map<String, Supplier<CompletableFuture<Boolean>>> wanted = new HashMap<>();
        if (blockers.size() > MAX_SEPARATE) {
            wanted.put(lock, () -> watchAll(blockers));
        } else {
            blockers.forEach(node -> wanted.put(lock + "/" + node.name(), () -> watch(node)));
        }
        for (String path : List.copyOf(byPath.keySet())) {
            if (!wanted.containsKey(path)) {
                unwatch(path);
            }
        }
        wanted.forEach((path, watch) -> {
            if (!byPath.containsKey(path)) {
                CompletableFuture<Boolean> standing = watch.get();
                byPath.put(path, standing);
                Futures.then(
                        standing,
                        asListed -> {
                            if (!asListed) {
                                // A watch on the parent stays, and is good for the next listing.
                                byPath.replace(path, standing, completedFuture(true));
                                onChange.run();
                            }
                        },
                        failure -> byPath.remove(path, standing));
            }
        });
        return Batches.all(List.copyOf(byPath.values())).thenApply(each -> !each.contains(false));
    }

    // Unlike exists, getData leaves no watch behind on a node that has already gone.
    private CompletableFuture<Boolean> watch(ClaimNode node) {
        String path = lock + "/" + node.name();
        return session.data(path, this).thenApply(reply -> {
            Session.Data data = reply.orAbsent();
            if (data == null) {
                byPath.remove(path);
                return false;
            }
            if (node.isDowngraded(data.bytes()) && !node.name().equals(downgraded)) {
                downgraded = node.name();
                unwatch(path);
                return false;
            }
            return true;
        });
    }

    private CompletableFuture<Boolean> watchAll(List<ClaimNode> blockers) {
        return session.children(lock, this).thenApply(reply -> {
            Set<String> children = new HashSet<>(Objects.requireNonNullElse(reply.orAbsent(), List.of()));
            return blockers.stream().allMatch(node -> children.contains(node.name()));
        });
    }

    private void unwatch(String path) {
        byPath.remove(path);
        WatcherType type = path.equals(lock) ? WatcherType.Children : WatcherType.Data;
        if (lines.ownsSession) {
            session.handle().removeAllWatches(path, type, true, (rc, p, context) -> {}, null);
        } else {
            session.handle().removeWatches(path, this, type, true, (rc, p, context) -> {}, null);
        }
    }

    @Override
    public void process(WatchedEvent event) {
        switch (event.getType()) {
            case NodeDeleted, NodeDataChanged, NodeChildrenChanged ->
                lines.serial.execute(() -> {
                    byPath.remove(event.getPath());
                    onChange.run();
                });
            default -> {}
        }
    }
}
