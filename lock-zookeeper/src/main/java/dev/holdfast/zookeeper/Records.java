package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.jspecify.annotations.Nullable;

/**
 * Small values in persistent nodes. The data is the life in milliseconds or {@code forever}, a space, and the value. A
 * life counts from the node's modification time, against the time of a barrier, so both come from the leader's clock.
 * TTL nodes would need a server setting that is off by default; instead, clients sweep.
 */
final class Records {
    private static final String FOREVER = "forever";
    private static final int MAX_ATTEMPTS = 50;
    private static final long LONGEST_REST = TimeUnit.MINUTES.toNanos(1);

    /** A sweep is followed by a rest of at least this many times its length. */
    private static final int REST_FACTOR = 20;

    /** A record's node, or its absence, and the version of its bucket just before. */
    private record Found(String path, int bucketVersion, Session.@Nullable Data data, long now) {
        @Nullable
        StoredRecord record() {
            if (data == null) {
                return null;
            }
            String[] parts = new String(data.bytes(), UTF_8).split(" ", 2);
            Name key = Name.decode(Layout.lastPart(path));
            if (parts[0].equals(FOREVER)) {
                return new StoredRecord(key, parts[1], null);
            }
            long left = Long.parseLong(parts[0]) - Math.max(0, now - data.stat().getMtime());
            return left < 0 ? null : new StoredRecord(key, parts[1], Duration.ofMillis(Math.max(1, left)));
        }

        /**
         * A node that is deleted and made again starts at version 0, and could pass for the one that was read. So each
         * deletion moves its bucket's version, and each change checks that.
         */
        List<Op> delete() {
            return List.of(
                    Op.setData(Layout.parentOf(path), Session.EMPTY, bucketVersion),
                    Op.delete(path, requireNonNull(data).stat().getVersion()));
        }

        List<Op> put(Tree tree, byte[] bytes) {
            return data == null
                    ? List.of(tree.create(path, bytes, CreateMode.PERSISTENT))
                    : List.of(
                            Op.check(Layout.parentOf(path), bucketVersion),
                            Op.setData(path, bytes, data.stat().getVersion()));
        }
    }

    private final LongSupplier clock;
    private long sweepDue;
    private long restUntil;
    private boolean sweeping;

    Records(LongSupplier clock) {
        this.clock = clock;
        this.sweepDue = clock.getAsLong();
        this.restUntil = sweepDue;
    }

    CompletableFuture<@Nullable StoredRecord> read(Tree tree, Name key) {
        String path = tree.layout().record(key);
        return tree.barrier()
                .thenCompose(now -> find(tree, path, -1, now))
                .<@Nullable StoredRecord>thenApply(Found::record);
    }

    CompletableFuture<List<StoredRecord>> all(Tree tree) {
        return tree.barrier()
                .thenCompose(now -> Futures.each(tree.layout().recordBuckets(), bucket -> paths(tree, bucket))
                        .thenApply(buckets ->
                                buckets.stream().flatMap(List::stream).toList())
                        .thenCompose(paths -> Futures.each(paths, path -> find(tree, path, -1, now)))
                        .thenApply(Records::live));
    }

    CompletableFuture<Boolean> compareAndSet(
            Tree tree, Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        String millis =
                life == null ? FOREVER : Long.toString(life.plusNanos(999_999).toMillis());
        byte[] bytes = value == null ? null : (millis + " " + value).getBytes(UTF_8);
        return replace(tree, tree.layout().record(key), expected, bytes, 1).thenApply(replaced -> {
            if (replaced && life != null) {
                sweepWithin(life);
            }
            return replaced;
        });
    }

    private CompletableFuture<Boolean> replace(
            Tree tree, String path, @Nullable String expected, byte @Nullable [] bytes, int attempt) {
        String bucket = Layout.parentOf(path);
        return tree.barrier()
                .thenCompose(now -> version(tree, bucket).thenCompose(version -> find(tree, path, version, now)))
                .thenCompose(found -> {
                    StoredRecord current = found.record();
                    boolean matches = Objects.equals(expected, current == null ? null : current.value());
                    if (!matches || (bytes == null && current == null)) {
                        return completedFuture(matches);
                    }
                    return tree.session()
                            .write(bytes == null ? found.delete() : found.put(tree, bytes))
                            .thenCompose(reply -> lostRace(reply) && attempt < MAX_ATTEMPTS
                                    ? replace(tree, path, expected, bytes, attempt + 1)
                                    : completedFuture(!reply.get().isEmpty()));
                });
    }

    /** Deletes expired records in the background, if any are expected. Those of clients that died take up to a minute. */
    void sweepIfDue(Tree tree) {
        long start = clock.getAsLong();
        if (sweeping || start - sweepDue < 0 || start - restUntil < 0) {
            return;
        }
        sweeping = true;
        sweepDue = start + LONGEST_REST;
        CompletableFuture<Long> round = tree.barrier();
        for (String bucket : tree.layout().recordBuckets()) {
            round = round.thenCompose(now -> sweep(tree, bucket, now).thenApply(done -> now));
        }
        Futures.inBackground(round.whenComplete((now, failure) -> {
            long end = clock.getAsLong();
            sweeping = false;
            restUntil = end + Math.min(LONGEST_REST, REST_FACTOR * (end - start));
        }));
    }

    private CompletableFuture<?> sweep(Tree tree, String bucket, long now) {
        return paths(tree, bucket)
                .thenCompose(paths -> paths.isEmpty()
                        ? completedFuture(paths)
                        : version(tree, bucket)
                                .thenCompose(version -> Futures.each(paths, path -> find(tree, path, version, now)))
                                .thenCompose(found -> deleteExpired(tree, found))
                                .thenApply(done -> paths));
    }

    private CompletableFuture<?> deleteExpired(Tree tree, List<Found> bucket) {
        live(bucket).stream()
                .map(StoredRecord::lifeLeft)
                .filter(Objects::nonNull)
                .forEach(this::sweepWithin);
        List<Found> expired = bucket.stream()
                .filter(found -> found.data != null && found.record() == null)
                .toList();
        if (expired.isEmpty()) {
            return completedFuture(expired);
        }
        List<Op> ops = new ArrayList<>(expired.get(0).delete());
        expired.stream()
                .skip(1)
                .limit(255)
                .forEach(found -> ops.add(found.delete().get(1)));
        return tree.session().write(ops).thenAccept(reply -> {
            if (!reply.ok() || expired.size() >= ops.size()) {
                sweepWithin(Duration.ZERO);
            }
        });
    }

    private void sweepWithin(Duration time) {
        long due = clock.getAsLong() + Math.min(LONGEST_REST, MILLISECONDS.toNanos(time.toMillis()));
        sweepDue = due - sweepDue < 0 ? due : sweepDue;
    }

    private static CompletableFuture<List<String>> paths(Tree tree, String bucket) {
        return tree.children(bucket)
                .thenApply(keys -> keys.stream().map(key -> bucket + "/" + key).toList());
    }

    private static CompletableFuture<Integer> version(Tree tree, String bucket) {
        return tree.session()
                .stat(bucket)
                .thenCompose(reply -> reply.code() == Code.NONODE
                        ? tree.makePath(bucket, CreateMode.PERSISTENT).thenApply(made -> 0)
                        : completedFuture(reply.get().getVersion()));
    }

    private static CompletableFuture<Found> find(Tree tree, String path, int bucketVersion, long now) {
        return tree.session()
                .data(path, null)
                .thenApply(reply -> new Found(path, bucketVersion, reply.orAbsent(), now));
    }

    private static List<StoredRecord> live(List<Found> found) {
        List<StoredRecord> records = new ArrayList<>();
        for (Found each : found) {
            StoredRecord record = each.record();
            if (record != null) {
                records.add(record);
            }
        }
        return records;
    }

    private static boolean lostRace(Reply<?> reply) {
        return reply.code() == Code.BADVERSION || reply.code() == Code.NODEEXISTS || reply.code() == Code.NONODE;
    }
}
