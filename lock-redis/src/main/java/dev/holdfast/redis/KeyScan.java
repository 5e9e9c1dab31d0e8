package dev.holdfast.redis;

import dev.holdfast.spi.Batches;
import dev.holdfast.spi.LockStore.Page;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds names with {@code SCAN}, on one server after another. A cursor is a server's index and its own cursor. */
final class KeyScan {
    private final Layout layout;
    private final Supplier<List<Node>> servers;
    private final int spare;

    /** {@code spare} is how many of the servers may be left out for failing. */
    KeyScan(Layout layout, Supplier<List<Node>> servers, int spare) {
        this.layout = layout;
        this.servers = servers;
        this.spare = spare;
    }

    CompletableFuture<Page> page(String kind, String prefix, @Nullable String cursor) {
        String[] parts = (cursor == null ? "0 0 0" : cursor).split(" ", 3);
        int index = Integer.parseInt(parts[0]);
        int skipped = Integer.parseInt(parts[1]);
        List<Node> nodes = servers.get();
        if (index >= nodes.size()) {
            return CompletableFuture.completedFuture(new Page(List.of(), null));
        }
        String type = kind.equals(Layout.LOCK) || spare > 0 ? "hash" : "string";
        CompletableFuture<Reply> scanned = nodes.get(index)
                .call("SCAN", parts[2], "MATCH", layout.pattern(kind, prefix), "COUNT", "1000", "TYPE", type);
        if (skipped < spare) {
            long patience = nodes.get(index).dialer.config.timeout().toNanos() / (2L * spare + 1);
            scanned = scanned.copy().orTimeout(patience, TimeUnit.NANOSECONDS);
        }
        return scanned.handle((reply, error) -> {
            if (error != null && skipped >= spare) {
                throw Futures.cause(error);
            }
            if (error != null) {
                return new Page(List.of(), (index + 1) + " " + (skipped + 1) + " 0");
            }
            List<Name> names = reply.array(1).texts().stream()
                    .flatMap(key -> layout.name(kind, key).stream())
                    .toList();
            int next = reply.text(0).equals("0") ? index + 1 : index;
            return new Page(names, next == nodes.size() ? null : next + " " + skipped + " " + reply.text(0));
        });
    }

    CompletableFuture<List<StoredRecord>> records(Function<Name, CompletableFuture<@Nullable StoredRecord>> read) {
        return recordKeys(new LinkedHashSet<>(), null)
                .thenCompose(keys -> Futures.inChunks(
                        List.copyOf(keys),
                        chunk -> Batches.all(chunk.stream()
                                .map(key -> read.apply(key).thenApply(Optional::ofNullable))
                                .toList())))
                .thenApply(found -> found.stream().flatMap(Optional::stream).toList());
    }

    private CompletableFuture<Set<Name>> recordKeys(Set<Name> found, @Nullable String cursor) {
        return page(Layout.RECORD, "", cursor).thenCompose(page -> {
            found.addAll(page.names());
            return page.next() == null ? CompletableFuture.completedFuture(found) : recordKeys(found, page.next());
        });
    }
}
