package dev.holdfast.redis;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Records on a majority of RedLock's servers. Each copy has a version. A read takes the newest, and writes it back
 * where it is missing; a writer first takes the record's guard on a majority, so writers take turns.
 *
 * <p>One record names the store. If its copies name different stores, a server has come from elsewhere, and versions
 * cannot be compared: the store is the one that a majority names.
 */
final class QuorumRecords {
    /** How long a deletion is remembered. After that, a copy that most servers lack counts as deleted. */
    private static final Duration TOMBSTONE = Duration.ofMinutes(1);

    /** Twice the life of a guard, without which a write cannot land. */
    private static final long WRITE_MICROS = 2_000_000;

    /** A repair lengthens a copy's life by its own delay, so one that is this close to its end is left alone. */
    private static final Duration ENDING = Duration.ofMillis(100);

    private static final Name IDENTITY = Name.reserved("control");
    private static final Pattern STORE_ID = Pattern.compile("[=&]id=([^&]*)");

    private final StoreConfig config;
    private final Loop loop;
    private final Quorum quorum;
    private final Scripts scripts;
    private final AtomicLong writers = new AtomicLong();

    QuorumRecords(StoreConfig config, Loop loop, Quorum quorum, Scripts scripts) {
        this.config = config;
        this.loop = loop;
        this.quorum = quorum;
        this.scripts = scripts;
    }

    /** One server's answer. {@code value} is as {@link Scripts#wrap} writes it, and version 0 is no copy at all. */
    private record Copy(
            boolean done,
            long version,
            String value,
            @Nullable Duration life,
            long micros) {
        static final Copy NONE = new Copy(true, 0, "", null, 0);

        /** The store that a copy of the identity record names; nothing if there is no copy. */
        String storeId() {
            Matcher id = STORE_ID.matcher(value);
            return id.find() ? id.group(1) : "";
        }

        /** Whether its write may yet reach other servers. */
        boolean isRecent() {
            return version > 0 && micros - version < WRITE_MICROS;
        }

        static Copy of(Reply reply) {
            return new Copy(
                    reply.number(0) == 1,
                    reply.number(1),
                    reply.text(2),
                    Scripts.left(reply.number(3)),
                    reply.number(4));
        }
    }

    CompletableFuture<@Nullable StoredRecord> read(Name key) {
        return current(key)
                .<@Nullable StoredRecord>thenApply(copy ->
                        copy.value.isEmpty() ? null : new StoredRecord(key, copy.value.substring(1), copy.life));
    }

    CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        Copy next = new Copy(true, 0, Scripts.wrap(value), value == null ? TOMBSTONE : life, 0);
        return attempt(
                key,
                Scripts.wrap(expected),
                next,
                config.nanoTime() + config.timeout().toNanos(),
                1);
    }

    /** Whether the servers' copies of the identity record name different stores. */
    CompletableFuture<Boolean> spanSeveralStores() {
        return ask(IDENTITY, "read", "", Copy.NONE)
                .thenApply(copies -> byStore(copies).size() > 1);
    }

    private CompletableFuture<Copy> current(Name key) {
        return ask(key, "read", "", Copy.NONE).thenCompose(copies -> {
            Copy newest = newest(key, copies);
            if (key.equals(IDENTITY)) {
                overruleOtherStores(copies, newest);
            }
            long having = copies.stream()
                    .filter(copy -> copy.version == newest.version)
                    .count();
            if (newest.version == 0
                    || having == copies.size()
                    || (newest.life != null && newest.life.compareTo(ENDING) < 0)) {
                return CompletableFuture.completedFuture(newest);
            }
            CompletableFuture<Copy> repaired = ask(key, "repair", "", newest).thenApply(done -> newest);
            return having >= quorum.majority ? CompletableFuture.completedFuture(newest) : repaired;
        });
    }

    private CompletableFuture<Boolean> attempt(Name key, String expected, Copy next, long deadline, int attempts) {
        String writer = config.clientId() + "." + writers.incrementAndGet();
        return current(key)
                .thenCompose(seen -> !seen.value.equals(expected)
                        ? CompletableFuture.completedFuture(false)
                        : ask(key, "guard", writer, Copy.NONE).thenCompose(copies -> {
                            if (isMajorityDone(copies)
                                    && newest(key, copies).value.equals(expected)
                                    && !isBeingCreated(copies)) {
                                return write(key, writer, next, copies);
                            }
                            var _ = ask(key, "unguard", writer, Copy.NONE);
                            if (config.nanoTime() - deadline > 0) {
                                throw new LockUnavailableException(
                                        "Other writers kept the record " + key + " on " + config);
                            }
                            long pause =
                                    ThreadLocalRandom.current().nextLong(TimeUnit.MILLISECONDS.toNanos(2L * attempts));
                            return loop.pause(pause)
                                    .thenCompose(over -> attempt(key, expected, next, deadline, attempts + 1));
                        }));
    }

    private CompletableFuture<Boolean> write(Name key, String writer, Copy next, Collection<Copy> before) {
        long version = before.stream()
                .mapToLong(copy -> Math.max(copy.version + 1, copy.micros))
                .max()
                .orElseThrow();
        Copy written = new Copy(true, version, next.value, next.life, 0);
        return ask(key, "write", writer, written).thenApply(copies -> {
            if (!isMajorityDone(copies)) {
                throw new LockUnavailableException("No majority of " + config + " confirmed the record " + key);
            }
            if (!copies.stream().allMatch(Copy::done)) {
                var _ = ask(key, "repair", "", written);
            }
            return true;
        });
    }

    private CompletableFuture<Collection<Copy>> ask(Name key, String action, String writer, Copy copy) {
        String[] arguments = {action, writer, Long.toString(copy.version), copy.value, Scripts.life(copy.life)};
        return quorum.<Copy>ask(node -> scripts.record(node, key, arguments).thenApply(Copy::of), poll -> false)
                .thenApply(poll -> poll.answers.values());
    }

    private static Map<String, List<Copy>> byStore(Collection<Copy> copies) {
        return copies.stream().filter(copy -> !copy.storeId().isEmpty()).collect(Collectors.groupingBy(Copy::storeId));
    }

    private void overruleOtherStores(Collection<Copy> copies, Copy ours) {
        for (Copy copy : copies) {
            if (ours.version > 0
                    && copy.version > 0
                    && !copy.isRecent()
                    && !copy.storeId().equals(ours.storeId())) {
                var _ = ask(IDENTITY, "overrule", Long.toString(copy.version), ours);
            }
        }
    }

    private Copy newest(Name key, Collection<Copy> copies) {
        Collection<List<Copy>> stores = key.equals(IDENTITY) ? byStore(copies).values() : List.of();
        if (stores.size() > 1) {
            List<Copy> most = Collections.max(stores, Comparator.comparingInt(List::size));
            if (most.size() >= quorum.majority) {
                return newest(most);
            }
            if (most.size() + quorum.nodes.size() - copies.size() >= quorum.majority) {
                throw new LockUnavailableException("The servers of " + config + " belong to different Holdfast stores,"
                        + " and those that would decide between them do not answer");
            }
        }
        return newest(copies);
    }

    private Copy newest(Collection<Copy> copies) {
        return copies.stream().filter(copy -> copy.version == 0).count() >= quorum.majority
                ? Copy.NONE
                : copies.stream().max(Comparator.comparingLong(Copy::version)).orElseThrow();
    }

    /** Most servers lack the record, but one has just been given it: that write may yet reach a majority. */
    private boolean isBeingCreated(Collection<Copy> copies) {
        return newest(copies).version == 0 && copies.stream().anyMatch(Copy::isRecent);
    }

    private boolean isMajorityDone(Collection<Copy> copies) {
        return copies.stream().filter(Copy::done).count() >= quorum.majority;
    }
}
