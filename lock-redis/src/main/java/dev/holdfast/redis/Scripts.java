package dev.holdfast.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Calls the scripts on one node: their arguments, in the order that the Lua expects, and their replies. */
final class Scripts {
    private final StoreConfig config;
    private final Layout layout;
    private final boolean voting;
    private final byte[] settings;
    private final byte[] lease;
    private final byte[] traits;
    private final String lateness;

    Scripts(StoreConfig config, Options options, Layout layout, Target target) {
        String kind = target.kind();
        long graceMillis = millisUp(options.grace());
        long evictionWait = options.acceptsEviction() ? 0 : Math.max(graceMillis, millisUp(config.lease()));
        this.config = config;
        this.layout = layout;
        this.voting = kind.equals("vote");
        this.settings =
                bytes(graceMillis + " " + evictionWait + " " + target.data().database());
        this.lease = bytes(Long.toString(millisUp(config.lease())));
        this.traits = bytes(layout.asRLock() ? kind + " native" : kind);
        // Redis counts a replica's lag in whole seconds, so replicas.lua can take two to miss one.
        this.lateness = kind.equals("single") && !options.grace().isZero() ? "2000" : "";
    }

    /** What a server said of itself: how much of its grace is left, its clock, and its {@link Node#incarnation}. */
    record Probe(Duration graceLeft, long micros, String incarnation) {}

    /** What {@code replicas.lua} said of a primary, whose replication id is {@code id}, and of one it knows deposed. */
    record Replicas(String id, boolean replicates, boolean missesOne, String deposedId) {}

    /** A claim on one server, with its place in that server's queue. */
    record Listed(StoredClaim stored, long place) {
        static final Comparator<Listed> QUEUE_ORDER = Comparator.<Listed, Boolean>comparing(
                        listed -> !listed.stored.granted())
                .thenComparingLong(Listed::place)
                .thenComparing(listed -> listed.stored.claim().id());
    }

    CompletableFuture<Probe> probe(Node node, int slot) {
        return run(node, slot, Script.PROBE, List.of(), List.of())
                .thenApply(reply -> new Probe(Duration.ofMillis(reply.number(0)), reply.number(1), reply.text(2)));
    }

    CompletableFuture<Replicas> replicas(Node node) {
        return run(node, 0, Script.REPLICAS, List.of(), List.of())
                .thenApply(
                        reply -> new Replicas(reply.text(0), reply.number(1) > 0, reply.number(2) > 0, reply.text(3)));
    }

    /** Leaves word for a server's other clients that it has a successor, if it still has this replication id. */
    CompletableFuture<Reply> depose(Node node, String id) {
        return run(node, 0, Script.REPLICAS, List.of(), List.of(bytes(id)));
    }

    /** Makes a server start a grace when it is next used. */
    CompletableFuture<Reply> leave(Node node) {
        return run(node, 0, Script.LEAVE, List.of(), List.of());
    }

    /** Runs steps on names of one slot. Every later token there will be above {@code floor}. */
    CompletableFuture<Reply> steps(Node node, int slot, List<Step> steps, long floor) {
        List<String> keys = new ArrayList<>(steps.size());
        List<byte[]> arguments = new ArrayList<>(4 + 2 * steps.size());
        byte[] letters = new byte[steps.size()];
        arguments.addAll(List.of(lease, traits, bytes(Long.toString(floor)), letters));
        for (Step step : steps) {
            letters[keys.size()] = (byte) step.letter();
            keys.add(layout.lockKey(step.claim().name()));
            arguments.add(bytes(step.claim().id()));
            arguments.add(bytes(voting ? step.ballotBody() : step.body()));
        }
        return run(node, slot, Script.STEPS, keys, arguments);
    }

    CompletableFuture<List<Listed>> list(Node node, Name name) {
        return run(node, layout.lockSlot(name), Script.LIST, List.of(layout.lockKey(name)), List.of())
                .thenApply(reply -> reply.arrays().stream()
                        .map(row -> listed(name, row))
                        .sorted(Listed.QUEUE_ORDER)
                        .toList());
    }

    /** Runs {@link Script#RECORD} or {@link Script#COPY}. */
    CompletableFuture<Reply> record(Node node, Name key, String... arguments) {
        List<String> keys = List.of(layout.key(Layout.RECORD, key), layout.key(Layout.GUARD, key));
        return run(
                node,
                layout.slot(key),
                voting ? Script.COPY : Script.RECORD,
                voting ? keys : keys.subList(0, 1),
                List.of(arguments).stream().map(Scripts::bytes).toList());
    }

    /** The highest token that the releases in a batch may have used. */
    static long floorOf(List<Request> batch) {
        long floor = 0;
        for (Request request : batch) {
            floor = Math.max(floor, request.lastToken());
        }
        return floor;
    }

    Outcome inGrace() {
        return new Outcome.Failed(new LockUnavailableException(
                config + " is new, restarted or failed over, and grants nothing until its restart-grace has passed"));
    }

    Outcome afterEviction() {
        return new Outcome.Failed(new LockUnavailableException(config + " has evicted keys, which may have been locks."
                + " It grants again once its maxmemory-policy is noeviction and their holds have run out"));
    }

    /** A record's value as the scripts take it. */
    static String wrap(@Nullable String value) {
        return value == null ? "" : "=" + value;
    }

    /** A record's life as the scripts take it. */
    static String life(@Nullable Duration life) {
        return life == null ? "0" : Long.toString(Math.max(1, millisUp(life)));
    }

    /** A reply of {@code PTTL}, rounded up; null for ever. */
    static @Nullable Duration left(long millis) {
        return millis < 0 ? null : Duration.ofMillis(millis + 1);
    }

    private CompletableFuture<Reply> run(
            Node node, int slot, Script script, List<String> keys, List<byte[]> arguments) {
        String root = layout.root(slot);
        int keyCount = keys.size() + (layout.cluster() ? 2 : 1);
        Object[] all = new Object[4 + keyCount + arguments.size()];
        int next = 1;
        all[next++] = bytes(Integer.toString(keyCount));
        all[next++] = bytes(root + "state");
        for (String key : keys) {
            all[next++] = bytes(key);
        }
        if (layout.cluster()) {
            // While a slot moves, its keys are on two nodes. Naming one that never exists makes both refuse the script.
            all[next++] = bytes(root + "absent");
        }
        all[next++] = settings;
        Tenure tenure = node.tenure;
        all[next++] =
                bytes(layout.cluster() ? tenure.first(slot) + " " + tenure.epoch() + " " + node.incarnation : lateness);
        for (byte[] argument : arguments) {
            all[next++] = argument;
        }
        return node.run(script, all);
    }

    private Listed listed(Name name, Reply row) {
        String[] body = row.text(1).split(" ", 3); // A RedLock vote has a number after its details.
        long token = row.number(2);
        Claim claim = new Claim(name, row.text(0), new Mode(Integer.parseInt(body[0])), body[1]);
        Duration left = row.number(3) < 0 ? null : Duration.ofMillis(row.number(3));
        return new Listed(
                new StoredClaim(claim, voting ? token > 0 : token >= 0, Math.max(0, token), left), row.number(4));
    }

    private static long millisUp(Duration duration) {
        return duration.plusNanos(999_999).toMillis();
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
