package dev.holdfast.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.DeleteOption;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.LeaseOption;
import io.etcd.jetcd.options.OptionsUtil;
import io.etcd.jetcd.options.PutOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Records. A lease is etcd's only clock, so a record that expires has one of its own. The server lengthens a short lease
 * and revokes it late, so the value also says how many seconds the record lasts, and a reader counts those off the lease.
 * The {@link RecordTimer} takes care of what a lease cannot count.
 */
final class Records {
    /** This many of the largest records fit in gRPC's usual 4 MiB. */
    private static final int PAGE = 64;

    private static final int ATTEMPTS = 5;

    private final Connection connection;
    private final Layout layout;
    private final RecordTimer timer = new RecordTimer();

    /** A key as it was read: its record, unless absent or expired, its mod revision and its lease. */
    private record Found(@Nullable StoredRecord record, long revision, long lease) {}

    Records(Connection connection, Layout layout) {
        this.connection = connection;
        this.layout = layout;
    }

    static long secondsRoundedUp(Duration duration) {
        return duration.plusNanos(999_999_999).toSeconds();
    }

    /** Holds stay valid on the strength of this read, so it must not be stale. */
    CompletableFuture<@Nullable StoredRecord> read(Name key) {
        return connection
                .getLatest(layout.record(key), GetOption.DEFAULT)
                .thenCompose(read -> found(read, ATTEMPTS))
                .<@Nullable StoredRecord>thenApply(Found::record);
    }

    CompletableFuture<List<StoredRecord>> all() {
        return collect(layout.records(), new ArrayList<>());
    }

    CompletableFuture<Boolean> compareAndSet(
            Name name, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        ByteSequence key = layout.record(name);
        return find(key, ATTEMPTS).thenCompose(found -> {
            if (!Objects.equals(
                    expected, found.record() == null ? null : found.record().value())) {
                return completedFuture(false);
            }
            // A write that came between may have left the expected value.
            return write(key, value, life, found.lease(), Txns.modifiedAt(key, found.revision()))
                    .thenCompose(
                            written -> written ? completedFuture(true) : compareAndSet(name, expected, value, life));
        });
    }

    void close() {
        timer.close();
    }

    /** Replaces a record, or deletes it for a null value, and says whether the conditions held. */
    private CompletableFuture<Boolean> write(
            ByteSequence key, @Nullable String value, @Nullable Duration life, long oldLease, Cmp... conditions) {
        long seconds = value == null || life == null ? 0 : Math.max(1, secondsRoundedUp(life));
        ByteSequence text = Layout.bytes(seconds + " " + value);
        return leaseFor(seconds).thenCompose(lease -> {
            Op write = value == null
                    ? Op.delete(key, DeleteOption.DEFAULT)
                    : Op.put(key, text, PutOption.builder().withLeaseId(lease).build());
            return connection
                    .once(client -> client.getKVClient()
                            .txn()
                            .If(conditions)
                            .Then(write)
                            .commit())
                    .thenApply(reply -> {
                        discard(reply.isSucceeded() ? oldLease : lease);
                        if (reply.isSucceeded() && value != null && life != null) {
                            // The revision alone could match in a cluster that has replaced this one.
                            Cmp sameText = new Cmp(key, Cmp.Op.EQUAL, CmpTarget.value(text));
                            Cmp sameRevision =
                                    Txns.modifiedAt(key, reply.getHeader().getRevision());
                            timer.schedule(
                                    life,
                                    left -> write(
                                            key, left.isZero() ? null : value, left, lease, sameText, sameRevision));
                        }
                        return reply.isSucceeded();
                    });
        });
    }

    /** A lease that outlasts its record by a second, in which it can be seen to have run that long. */
    private CompletableFuture<Long> leaseFor(long seconds) {
        return seconds == 0
                ? completedFuture(0L)
                : connection
                        .once(client -> client.getLeaseClient().grant(seconds + 1))
                        .thenApply(reply -> reply.getID());
    }

    /** Revokes a lease that has no key. If that fails, it runs out. */
    private void discard(long lease) {
        if (lease != 0) {
            var _ = connection.once(client -> client.getLeaseClient().revoke(lease));
        }
    }

    private CompletableFuture<List<StoredRecord>> collect(ByteSequence from, List<StoredRecord> records) {
        GetOption page = GetOption.builder()
                .withRange(OptionsUtil.prefixEndOf(layout.records()))
                .withLimit(PAGE)
                .build();
        return connection
                .get(from, page)
                .thenCompose(read -> Batches.all(read.getKvs().stream()
                                .map(key -> age(key, ATTEMPTS))
                                .toList())
                        .thenCompose(found -> {
                            found.stream()
                                    .map(Found::record)
                                    .filter(Objects::nonNull)
                                    .forEach(records::add);
                            return read.isMore() ? collect(Queues.after(read), records) : completedFuture(records);
                        }));
    }

    private CompletableFuture<Found> find(ByteSequence key, int attempts) {
        return connection.get(key, GetOption.DEFAULT).thenCompose(read -> found(read, attempts));
    }

    private CompletableFuture<Found> found(GetResponse read, int attempts) {
        return read.getKvs().isEmpty()
                ? completedFuture(new Found(null, 0, 0))
                : age(read.getKvs().get(0), attempts);
    }

    private CompletableFuture<Found> age(KeyValue stored, int attempts) {
        Name name = layout.recordKey(stored.getKey());
        String text = stored.getValue().toString();
        int space = text.indexOf(' ');
        String value = text.substring(space + 1);
        long revision = stored.getModRevision();
        long lease = stored.getLease();
        if (lease == 0) {
            return completedFuture(new Found(new StoredRecord(name, value, null), revision, 0));
        }
        long seconds = Long.parseLong(text.substring(0, space));
        return connection
                .repeatable(client -> client.getLeaseClient().timeToLive(lease, LeaseOption.DEFAULT))
                .thenCompose(reply -> {
                    if (reply.getGrantedTTL() == 0) {
                        // The record was just replaced or removed, or the leader has yet to apply the lease's grant.
                        return attempts > 1
                                ? find(stored.getKey(), attempts - 1)
                                : failedFuture(new IllegalStateException("the record " + name + " keeps changing"));
                    }
                    // etcd rounds the time left down, so this many whole seconds have surely passed.
                    long passed = Math.max(0, reply.getGrantedTTL() - reply.getTTL() - 1);
                    StoredRecord record = passed < seconds
                            ? new StoredRecord(name, value, Duration.ofSeconds(seconds - passed))
                            : null;
                    return completedFuture(new Found(record, revision, lease));
                });
    }
}
