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
import org.jspecify.annotations.Nullable;

/** A primary that Sentinels watch. They are found from those that were listed, and each counts once. */
final class Sentinels extends Topology {
    private final Dialer sentinelDialer;
    private final Dialer dataDialer;
    private final Options options;
    private final String name;
    private final List<Address> seeds;
    private final UnaryOperator<Address> mapping;
    private volatile @Nullable Node primary;

    // These belong to the loop.
    private final Map<Address, Node> sentinels = new LinkedHashMap<>();
    private long epoch = -1;

    Sentinels(
            Dialer sentinelDialer,
            Dialer dataDialer,
            Options options,
            String name,
            List<Address> seeds,
            UnaryOperator<Address> mapping) {
        super(dataDialer);
        this.sentinelDialer = sentinelDialer;
        this.dataDialer = dataDialer;
        this.options = options;
        this.name = name;
        this.seeds = seeds;
        this.mapping = mapping;
        seeds.forEach(this::add);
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
            current = new Node(dataDialer, address, (node, info) -> info.require(options, false));
            primary = current;
        }
        if (vouched) {
            current.vouchedAt = askedAt;
        }
    }

    /** Replaces the Sentinels that were found earlier with those that this one knows. Says if any is new. */
    private CompletableFuture<Boolean> discover(Node informant) {
        return informant.call("SENTINEL", "SENTINELS", name).thenApply(reply -> {
            Set<Address> known = new HashSet<>(seeds);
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
        sentinels.computeIfAbsent(address, absent -> new Node(sentinelDialer, address, (node, info) -> {}));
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
