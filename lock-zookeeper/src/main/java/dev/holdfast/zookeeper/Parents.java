package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.spi.Name;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.Op;

/**
 * The locks whose parent node probably exists, because they were contended lately. A wrong guess costs a failed
 * transaction and no more. A contended parent stays between claims, and is removed here once this client stops using it.
 */
final class Parents {
    private static final int CAPACITY = 4096;

    private static final class Use {
        Tree tree;
        final boolean removable;
        boolean recent = true;

        Use(Tree tree, boolean removable) {
            this.tree = tree;
            this.removable = removable;
        }
    }

    private final Map<String, Use> byLock = new LinkedHashMap<>(16, 0.75f, true);

    boolean exists(String lock) {
        return byLock.containsKey(lock);
    }

    void found(Tree tree, Name name, String lock) {
        // A native parent may be the application's own node, with data. The server removes those that are containers.
        Use use = byLock.computeIfAbsent(
                lock, absent -> new Use(tree, !tree.layout().isNative(name)));
        use.tree = tree;
        use.recent = true;
        if (byLock.size() > CAPACITY) {
            Futures.inBackground(remove(byLock.keySet().iterator().next()));
        }
    }

    void missing(String lock) {
        byLock.remove(lock);
    }

    /** Removes the parents that were not used since the last call, if they are empty. */
    void removeIdle() {
        List<String> idle = new ArrayList<>();
        byLock.forEach((lock, use) -> {
            if (!use.recent) {
                idle.add(lock);
            }
            use.recent = false;
        });
        Futures.inBackground(Futures.each(idle, this::remove));
    }

    CompletableFuture<?> removeAll() {
        return Futures.each(List.copyOf(byLock.keySet()), this::remove);
    }

    private CompletableFuture<Boolean> remove(String lock) {
        Use use = byLock.remove(lock);
        return use == null || !use.removable
                ? completedFuture(false)
                : use.tree.session().write(List.of(Op.delete(lock, -1))).thenApply(Reply::ok);
    }
}
