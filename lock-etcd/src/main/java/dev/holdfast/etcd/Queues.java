package dev.holdfast.etcd;

import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore.Page;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.Turn;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.DeleteOption;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.LeaseOption;
import io.etcd.jetcd.options.OptionsUtil;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The claims of all clients: the names in use, each one's queue, and removing a claim from it. */
final class Queues {
    static final GetOption PREFIX = GetOption.builder().isPrefix(true).build();

    private static final int PAGE = 1000;

    /** The first key there is, and as the end of a range, no end. */
    private static final ByteSequence ZERO = ByteSequence.from(new byte[1]);

    private final Connection connection;
    private final Layout layout;

    Queues(Connection connection, Layout layout) {
        this.connection = connection;
        this.layout = layout;
    }

    CompletableFuture<List<StoredClaim>> claims(Name name) {
        // A stale roll of clients could hide one from a cutover.
        CompletableFuture<GetResponse> keys = name.isReserved()
                ? connection.getLatest(layout.queue(name), PREFIX)
                : connection.get(layout.queue(name), PREFIX);
        return keys.thenCompose(read -> {
            List<Entry> queue = layout.entries(name, read.getKvs());
            // Every client reads the queue of a reserved name as it connects, and has no use for its leases.
            return leasesLeft(name.isReserved() ? List.of() : queue).thenApply(left -> {
                List<Mode> modes = Entry.modes(queue);
                List<StoredClaim> claims = new ArrayList<>();
                boolean granted = true;
                for (Entry entry : queue) {
                    granted = granted && Turn.of(modes, claims.size()) instanceof Turn.Go;
                    claims.add(new StoredClaim(
                            entry.claim(), granted, granted ? entry.token() : 0, left.get(entry.lease())));
                }
                return claims;
            });
        });
    }

    /** Finds any client's claim and deletes it. This needs no lease and puts nothing. */
    CompletableFuture<Boolean> remove(Claim claim) {
        return connection
                .get(layout.queue(claim.name()), PREFIX)
                .thenCompose(read -> layout.entries(claim.name(), read.getKvs()).stream()
                        .filter(entry -> entry.claim().id().equals(claim.id()))
                        .findAny()
                        .map(this::delete)
                        .orElse(CompletableFuture.completedFuture(false)));
    }

    CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        ByteSequence all = layout.names(prefix);
        ByteSequence from =
                cursor != null ? ByteSequence.from(HexFormat.of().parseHex(cursor)) : all.isEmpty() ? ZERO : all;
        GetOption option = GetOption.builder()
                .withRange(all.isEmpty() ? ZERO : OptionsUtil.prefixEndOf(all))
                .withKeysOnly(true)
                .withLimit(PAGE)
                .build();
        return connection
                .get(from, option)
                .thenApply(read -> new Page(
                        read.getKvs().stream()
                                .map(key -> layout.nameOf(key.getKey()))
                                .filter(Objects::nonNull)
                                .filter(name -> name.text().startsWith(prefix))
                                .distinct()
                                .toList(),
                        read.isMore() ? HexFormat.of().formatHex(after(read).getBytes()) : null));
    }

    /** Where the page after this one starts. */
    static ByteSequence after(GetResponse page) {
        return page.getKvs().get(page.getKvs().size() - 1).getKey().concat(ZERO);
    }

    private CompletableFuture<Boolean> delete(Entry entry) {
        return connection
                .repeatable(client -> client.getKVClient()
                        .txn()
                        .If(Txns.createdAt(entry.key(), entry.revision()))
                        .Then(Op.delete(entry.key(), DeleteOption.DEFAULT))
                        .commit())
                .thenApply(TxnResponse::isSucceeded);
    }

    /** The time left on the queue's leases, for those that the server tells of. */
    private CompletableFuture<Map<Long, Duration>> leasesLeft(List<Entry> queue) {
        Map<Long, Duration> left = new ConcurrentHashMap<>();
        List<CompletableFuture<Boolean>> calls = queue.stream()
                .map(Entry::lease)
                .distinct()
                .map(lease -> connection
                        .repeatable(client -> client.getLeaseClient().timeToLive(lease, LeaseOption.DEFAULT))
                        // etcd rounds down.
                        .thenAccept(reply -> left.put(
                                lease,
                                Duration.ofSeconds(Math.max(0, Math.min(reply.getTTL() + 1, reply.getGrantedTTL())))))
                        .handle((told, failure) -> true))
                .toList();
        return Batches.all(calls).thenApply(done -> left);
    }
}
