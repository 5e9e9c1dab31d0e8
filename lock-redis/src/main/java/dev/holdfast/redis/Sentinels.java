package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A primary that Sentinels watch. They are found from those that were listed, and each counts once. */
final class Sentinels extends Topology {
    private final Dialer sentinelDialer;
    private final Dialer dataDialer;
    private final Options options;
    private final String name;
    private final Scripts scripts;
    private final Runnable resync;
    private final Seeds seeds;
    private final UnaryOperator<Address> mapping;
    private volatile @Nullable Node primary;

    // These belong to the loop.
    private final Map<Address, Node> sentinels = new LinkedHashMap<>();
    private long epoch = -1;

    /** The ids of the Sentinels that last vouched for the primary, and its address. */
    private Set<String> members = Set.of();

    Sentinels(Target target, Options options, Scripts scripts, Runnable resync) {
        super(target.data());
        this.sentinelDialer = target.sentinel();
        this.dataDialer = target.data();
        this.options = options;
        this.scripts = scripts;
        this.resync = resync;
        this.name = target.primaryName();
        this.seeds = new Seeds(sentinelDialer, target.seeds(), this::membersKnownTo);
        this.mapping = target.mapping();
    }

    /** What one Sentinel says of the primary. */
    record View(String id, Address primary, long epoch, Set<String> flags, int sentinels) {
        static View parse(String id, Map<String, String> fields) {
            return new View(
                    id,
                    address(fields),
                    Long.parseLong(fields.getOrDefault("config-epoch", "0")),
                    Set.of(fields.getOrDefault("flags", "").split(",")),
                    1 + Integer.parseInt(fields.getOrDefault("num-other-sentinels", "0")));
        }

        boolean isFailingOver() {
            return flags.contains("failover_in_progress");
        }

        boolean callsHealthy(Address address) {
            return primary.equals(address) && !flags.contains("s_down") && !flags.contains("o_down");
        }
    }

    /**
     * Whether a majority calls the newest primary healthy. One Sentinel that is failing it over outweighs the rest,
     * since they hear of a promotion only afterwards.
     */
    static boolean vouch(Collection<View> views) {
        View newest = newest(views);
        return views.stream()
                        .noneMatch(view -> view.epoch == newest.epoch
                                && view.primary.equals(newest.primary)
                                && view.isFailingOver())
                && isMajority(
                        views.stream()
                                .filter(view -> view.callsHealthy(newest.primary))
                                .toList(),
                        views);
    }

    @Override
    Node owner(int slot) {
        return Objects.requireNonNull(primary);
    }

    @Override
    List<Node> primaries() {
        return List.of(owner(0));
    }

    @Override
    void open() {
        seeds.open();
        Futures.await(loop.call(this::startFromSeeds));
    }

    @Override
    Map<String, String> clusters() {
        return seeds.clusters();
    }

    @Override
    CompletableFuture<?> followAddresses() {
        return CompletableFuture.allOf(
                owner(0).followAddress(scripts::leave),
                seeds.leadElsewhere(members)
                        .thenCompose(
                                elsewhere -> elsewhere ? startFromSeeds() : CompletableFuture.completedFuture(true)));
    }

    private CompletableFuture<Boolean> startFromSeeds() {
        sentinels.values().forEach(Node::retire);
        sentinels.clear();
        seeds.usable().forEach(this::add);
        epoch = -1;
        return refresh();
    }

    /** Sentinels by their ids, and servers by their addresses: a Sentinel that has just started knows only a server. */
    private CompletableFuture<Set<String>> membersKnownTo(Node sentinel) {
        CompletableFuture<View> own = view(sentinel);
        CompletableFuture<Reply> peers = sentinel.call("SENTINEL", "SENTINELS", name);
        CompletableFuture<Reply> replicas = sentinel.call("SENTINEL", "REPLICAS", name);
        return own.thenCompose(view -> peers.thenCombine(replicas, (peerRows, replicaRows) -> {
            Set<String> known = new HashSet<>(List.of(view.id, view.primary.toString()));
            peerRows.arrays().forEach(row -> known.add(row.fields().getOrDefault("runid", view.id)));
            replicaRows.arrays().forEach(row -> known.add(address(row.fields()).toString()));
            return known;
        }));
    }

    @Override
    CompletableFuture<Boolean> ask() {
        return askKnown().thenCompose(poll -> {
            Collection<View> views = poll.answers.values();
            if (distinct(views) >= total(views)) {
                return CompletableFuture.completedFuture(true);
            }
            CompletableFuture<Boolean> grew =
                    discover(poll.answers.keySet().iterator().next());
            return isMajority(views, views)
                    ? CompletableFuture.completedFuture(true)
                    : grew.thenCompose(more -> more ? askKnown() : CompletableFuture.completedFuture(poll))
                            .thenApply(Sentinels::requireMajority);
        });
    }

    private static boolean requireMajority(Poll<View> poll) {
        if (!isMajority(poll.answers.values(), poll.answers.values())) {
            throw poll.shortfall("Fewer than a majority of the " + total(poll.answers.values()) + " Sentinels answer");
        }
        return true;
    }

    private CompletableFuture<Poll<View>> askKnown() {
        long askedAt = config.nanoTime();
        return Poll.of(
                        List.copyOf(sentinels.values()),
                        this::view,
                        poll -> isMajority(poll.answers.values(), poll.answers.values()),
                        poll -> false)
                .thenApply(poll -> {
                    if (poll.answers.isEmpty()) {
                        throw poll.shortfall("No Sentinel of " + config + " answers");
                    }
                    follow(poll.answers.values(), askedAt);
                    return poll;
                });
    }

    private CompletableFuture<View> view(Node sentinel) {
        CompletableFuture<Reply> id = sentinel.call("SENTINEL", "MYID");
        CompletableFuture<Reply> fields = sentinel.call("SENTINEL", "MASTER", name);
        return id.thenCompose(own -> fields.thenCompose(reply -> view(sentinel, own.text(0), reply.fields())))
                .exceptionally(error -> {
                    if (String.valueOf(error.getMessage()).contains("No such master")) {
                        throw new LockConfigException(
                                "The Sentinel at " + sentinel.address + " watches no primary" + " named "
                                        + Name.quote(name) + ". Put the name from sentinel.conf in the URL's path.");
                    }
                    throw Futures.cause(error);
                });
    }

    /**
     * A failover's leader shows the old primary until every replica follows the new one, which can take minutes. Once it
     * has promoted a replica, what it sees of that one is its word on the new epoch.
     */
    private CompletableFuture<View> view(Node sentinel, String id, Map<String, String> fields) {
        View view = View.parse(id, fields);
        if (!"reconf_slaves".equals(fields.get("failover-state"))) {
            return CompletableFuture.completedFuture(view);
        }
        return sentinel.call("SENTINEL", "REPLICAS", name)
                .thenApply(replicas -> replicas.arrays().stream()
                        .map(row -> View.parse(id, row.fields()))
                        .filter(replica -> replica.flags.contains("promoted"))
                        .map(promoted -> new View(id, promoted.primary, view.epoch, promoted.flags, view.sentinels))
                        .findFirst()
                        .orElse(view));
    }

    private void follow(Collection<View> views, long askedAt) {
        View newest = newest(views);
        boolean vouched = vouch(views);
        if (newest.epoch < epoch && !vouched) {
            return;
        }
        epoch = newest.epoch;
        Address address = mapping.apply(newest.primary);
        Node current = primary;
        if (current == null || !current.address.equals(address)) {
            if (current != null) {
                current.retire();
            }
            current = new Node(dataDialer, address, (node, info) -> info.require(options, false), resync);
            primary = current;
        }
        if (vouched) {
            current.vouchedAt = askedAt;
            members = Stream.concat(
                            Stream.of(newest.primary.toString()),
                            views.stream()
                                    .filter(view -> view.callsHealthy(newest.primary))
                                    .map(View::id))
                    .collect(Collectors.toSet());
        }
    }

    /** Replaces the Sentinels that were found earlier with those that this one knows. Says if any is new. */
    private CompletableFuture<Boolean> discover(Node informant) {
        return informant.call("SENTINEL", "SENTINELS", name).thenApply(reply -> {
            Set<Address> known = new HashSet<>(seeds.usable());
            known.add(informant.address);
            reply.arrays().forEach(row -> known.add(mapping.apply(address(row.fields()))));
            boolean more = !sentinels.keySet().containsAll(known);
            known.forEach(this::add);
            sentinels.values().stream()
                    .filter(node -> !known.contains(node.address))
                    .forEach(Node::retire);
            sentinels.keySet().retainAll(known);
            return more;
        });
    }

    private void add(Address address) {
        sentinels.computeIfAbsent(address, absent -> new Node(sentinelDialer, address));
    }

    private static Address address(Map<String, String> fields) {
        return new Address(fields.getOrDefault("ip", ""), Integer.parseInt(fields.getOrDefault("port", "0")));
    }

    /** A failover's leader can show the new epoch with the old address. */
    private static View newest(Collection<View> views) {
        return views.stream()
                .max(Comparator.comparingLong(View::epoch).thenComparing(view -> !view.isFailingOver()))
                .orElseThrow();
    }

    private static boolean isMajority(Collection<View> some, Collection<View> all) {
        return distinct(some) > total(all) / 2;
    }

    private static long distinct(Collection<View> views) {
        return views.stream().map(View::id).distinct().count();
    }

    private static long total(Collection<View> views) {
        return Math.max(
                distinct(views), views.stream().mapToInt(View::sentinels).max().orElse(0));
    }
}
