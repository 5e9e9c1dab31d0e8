package dev.holdfast.redis;

import dev.holdfast.redis.ClusterView.Member;
import dev.holdfast.redis.ClusterView.Range;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** A Redis Cluster, whose primaries are each other's witnesses. */
final class Cluster extends Topology {
    private final Dialer dialer;
    private final Options options;
    private final Scripts scripts;
    private final Runnable resync;
    private final Seeds seeds;
    private final UnaryOperator<Address> mapping;
    private volatile Node[] owners = new Node[Slots.COUNT];
    private volatile List<Node> primaries = List.of();

    // These belong to the loop. A node connects only when it is asked something.
    private final Map<Address, Node> nodes = new HashMap<>();
    private boolean troubled = true;
    private boolean opened;

    /** The ids of the nodes, as of the last look. */
    private Set<String> memberIds = Set.of();

    /** The highest config epoch of this Cluster that a new connection to a listed address has shown. */
    private long epochAtSeeds;

    Cluster(Target target, Options options, Scripts scripts, Runnable resync) {
        super(target.data());
        this.dialer = target.data();
        this.options = options;
        this.scripts = scripts;
        this.resync = resync;
        this.seeds = new Seeds(dialer, target.seeds(), node -> view(node).thenApply(this::noteSeed));
        this.mapping = target.mapping();
    }

    /** Nothing may write a slot's state before its node has said since when it has its slots. */
    @Override
    void open() {
        seeds.open();
        Futures.await(loop.call(this::startFromSeeds));
        Poll.atOpening(
                primaries,
                node -> {
                    opened = true;
                    return probe(node);
                },
                poll -> true);
    }

    @Override
    Map<String, String> clusters() {
        return seeds.clusters();
    }

    @Override
    CompletableFuture<?> followAddresses() {
        return seeds.leadElsewhere(memberIds)
                .thenCompose(elsewhere ->
                        elsewhere || missedTakeover() ? startFromSeeds() : CompletableFuture.completedFuture(true));
    }

    private Set<String> noteSeed(ClusterView view) {
        if (isOurs(view)) {
            epochAtSeeds = Math.max(epochAtSeeds, view.newestEpoch());
        }
        return view.memberIds();
    }

    /** A listed address may be this client's only way to the replica that took over from a lone primary. */
    private boolean missedTakeover() {
        return primaries.size() == 1
                && epochAtSeeds > primaries.getFirst().tenure.epoch();
    }

    private boolean isOurs(ClusterView view) {
        return !Collections.disjoint(view.memberIds(), memberIds);
    }

    private CompletableFuture<Boolean> startFromSeeds() {
        nodes.values().forEach(Node::retire);
        nodes.clear();
        seeds.usable().forEach(this::node);
        memberIds = Set.of();
        epochAtSeeds = 0;
        troubled = true;
        return refresh();
    }

    /** The first slot's state says since when the node has served all its slots, for those that have no state yet. */
    private CompletableFuture<String> probe(Node node) {
        return scripts.probe(node, firstSlot(node)).thenApply(probe -> node.incarnation = probe.incarnation());
    }

    private int firstSlot(Node node) {
        return Math.max(0, Arrays.asList(owners).indexOf(node));
    }

    @Override
    Node owner(int slot) {
        Node owner = owners[slot];
        return owner == null ? primaries.get(0) : owner;
    }

    @Override
    List<Node> primaries() {
        return primaries;
    }

    /** A message crosses the Cluster, so it is the node that made the grant that must be vouched for. */
    @Override
    boolean trusts(Node via, String replicationId) {
        long now = config.nanoTime();
        return primaries.stream()
                .anyMatch(node -> node.incarnation.startsWith(replicationId) && isVouchedFor(node, now));
    }

    @Override
    CompletableFuture<Boolean> ask() {
        List<Node> before = primaries;
        return askOnce()
                .thenCompose(
                        poll -> before.containsAll(primaries) ? CompletableFuture.completedFuture(poll) : askOnce())
                .thenApply(poll -> {
                    if (troubled) {
                        throw poll.shortfall("Fewer than a majority of the primaries of " + config + " answer");
                    }
                    return true;
                });
    }

    /**
     * Asks the primaries; or, if too few of those answered last time, every node that is known. A lone primary is its own
     * majority, and only its replicas know if one of them has taken over, so they are asked too.
     */
    private CompletableFuture<Poll<ClusterView>> askOnce() {
        long askedAt = config.nanoTime();
        boolean first = primaries.isEmpty();
        boolean lone = primaries.size() == 1;
        return Poll.<ClusterView>of(
                        troubled || lone ? List.copyOf(nodes.values()) : primaries,
                        lone ? AddressWatch.patience(config) : Poll.PATIENCE,
                        Cluster::view,
                        poll -> first
                                ? !poll.answers.isEmpty()
                                : ClusterView.isMajority(poll.answers.values(), poll.answers.values()),
                        poll -> false)
                .thenApply(poll -> {
                    // Nodes that were left while the poll ran must not lead the client back to them.
                    poll.answers.keySet().retainAll(nodes.values());
                    dropMisleading(poll.answers.values());
                    troubled = !ClusterView.isMajority(poll.answers.values(), poll.answers.values());
                    follow(poll.answers, askedAt);
                    return poll;
                });
    }

    private static CompletableFuture<ClusterView> view(Node node) {
        return node.call("CLUSTER", "NODES").thenApply(reply -> ClusterView.parse(reply.text(0)));
    }

    /** Drops the views of another Cluster while ours answers, and of nodes that missed a lone primary's takeover. */
    private void dropMisleading(Collection<ClusterView> views) {
        if (views.stream().anyMatch(this::isOurs)) {
            views.removeIf(view -> !isOurs(view));
            if (primaries.size() == 1) {
                long epoch = primaries.getFirst().tenure.epoch();
                views.removeIf(view -> view.newestEpoch() < epoch);
            }
        }
    }

    private record Sighting(Member member, Node node) {}

    /** Gives each slot to the claimant with the highest epoch, as the Cluster does. */
    private void follow(Map<Node, ClusterView> views, long askedAt) {
        List<Sighting> claimants = new ArrayList<>();
        Set<Address> known = new HashSet<>(seeds.usable());
        views.forEach((informant, view) -> view.members().forEach(member -> {
            Node node = member.address().host().isEmpty() && member.isMyself() ? informant : node(addressOf(member));
            if (!member.flags().contains("noaddr")) {
                known.add(node.address);
                if (member.isPrimary()) {
                    claimants.add(new Sighting(member, node));
                }
            }
        }));
        if (claimants.isEmpty()) {
            return;
        }
        claimants.sort(Comparator.<Sighting>comparingLong(seen -> seen.member.epoch())
                .thenComparing(seen -> seen.member.isMyself()));
        Node[] table = new Node[Slots.COUNT];
        Map<Node, Member> members = new HashMap<>();
        for (Sighting seen : claimants) {
            members.put(seen.node, seen.member);
            for (Range range : seen.member.slots()) {
                Arrays.fill(table, range.first(), range.last() + 1, seen.node);
            }
        }
        Map<Node, BitSet> served = new LinkedHashMap<>();
        for (int from = 0, to = 1; to <= table.length; to++) {
            if (to == table.length || table[to] != table[from]) {
                if (table[from] != null) {
                    served.computeIfAbsent(table[from], node -> new BitSet()).set(from, to);
                }
                from = to;
            }
        }
        served.forEach((node, slots) -> {
            Member member = Objects.requireNonNull(members.get(node));
            boolean watched = askedAt - node.vouchedAt < options.grace().toNanos()
                    || options.grace().isZero();
            node.tenure = (watched ? node.tenure : Tenure.NONE).next(member.epoch(), slots);
            if (ClusterView.vouch(views.values(), member.id())) {
                node.vouchedAt = askedAt;
            }
        });
        boolean changed = !primaries.containsAll(served.keySet());
        memberIds = views.values().stream()
                .flatMap(view -> view.memberIds().stream())
                .collect(Collectors.toSet());
        primaries = List.copyOf(served.keySet());
        owners = table;
        if (opened) {
            for (Node node : primaries) {
                var _ = probe(node);
            }
        }
        nodes.values().stream().filter(node -> !known.contains(node.address)).forEach(Node::retire);
        nodes.keySet().retainAll(known);
        if (changed) {
            resync.run();
        }
    }

    private Address addressOf(Member member) {
        boolean byName = dialer.tls && !member.hostname().isEmpty();
        return mapping.apply(
                byName ? new Address(member.hostname(), member.address().port()) : member.address());
    }

    private Node node(Address address) {
        return nodes.computeIfAbsent(
                address, absent -> new Node(dialer, address, (node, info) -> info.require(options, true), resync));
    }
}
