package dev.holdfast.redis;

import dev.holdfast.redis.ClusterView.Member;
import dev.holdfast.redis.ClusterView.Range;
import dev.holdfast.redis.Scripts.Survey;
import dev.holdfast.spi.Batches;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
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
import java.util.stream.Stream;

/** A Redis Cluster, whose primaries are each other's witnesses. */
final class Cluster extends Topology {
    private final Dialer dialer;
    private final Options options;
    private final Scripts scripts;
    private final List<Address> seeds;
    private final UnaryOperator<Address> mapping;
    private volatile Node[] owners = new Node[Slots.COUNT];
    private volatile List<Node> primaries = List.of();

    // These belong to the loop. A node connects only when it is asked something.
    private final Map<Address, Node> nodes = new HashMap<>();
    private boolean troubled = true;
    private boolean opened;

    Cluster(Dialer dialer, Options options, Scripts scripts, List<Address> seeds, UnaryOperator<Address> mapping) {
        super(dialer);
        this.dialer = dialer;
        this.options = options;
        this.scripts = scripts;
        this.seeds = seeds;
        this.mapping = mapping;
        seeds.forEach(this::node);
    }

    /** Nothing may write a slot's state before the survey, or before its node has said since when it has its slots. */
    @Override
    void open() {
        super.open();
        survey();
        Poll.atOpening(
                primaries,
                node -> {
                    opened = true;
                    return probe(node);
                },
                poll -> true);
    }

    /**
     * A node with no record of its slots may just have gained them. But each client leaves a state in every bucket, so
     * if the whole Cluster has none, nobody has held a lock for as long as its youngest primary has been one.
     */
    private void survey() {
        Poll<List<Survey>> poll = Poll.atOpening(
                primaries,
                node -> Batches.all(Stream.concat(
                                Stream.of(firstSlot(node)),
                                Layout.BUCKET_SLOTS.stream().filter(slot -> owner(slot) == node))
                        .map(slot -> scripts.survey(node, slot))
                        .toList()),
                some -> true);
        long unused = poll.answers.values().stream()
                .flatMap(List::stream)
                .mapToLong(Survey::unusedMillis)
                .min()
                .orElse(0);
        if (unused > 0 && poll.answers.size() == primaries.size()) {
            poll.answers.forEach(
                    (node, slots) -> node.incarnation = slots.get(0).incarnation(unused));
        }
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

    /** Asks the primaries; or, if too few of those answered last time, every node that is known. */
    private CompletableFuture<Poll<ClusterView>> askOnce() {
        long askedAt = config.nanoTime();
        boolean first = primaries.isEmpty();
        return Poll.<ClusterView>of(
                        troubled ? List.copyOf(nodes.values()) : primaries,
                        node -> node.call("CLUSTER", "NODES").thenApply(reply -> ClusterView.parse(reply.text(0))),
                        poll -> first
                                ? !poll.answers.isEmpty()
                                : ClusterView.isMajority(poll.answers.values(), poll.answers.values()),
                        poll -> false)
                .thenApply(poll -> {
                    troubled = !ClusterView.isMajority(poll.answers.values(), poll.answers.values());
                    follow(poll.answers, askedAt);
                    return poll;
                });
    }

    private record Sighting(Member member, Node node) {}

    /** Gives each slot to the claimant with the highest epoch, as the Cluster does. */
    private void follow(Map<Node, ClusterView> views, long askedAt) {
        List<Sighting> claimants = new ArrayList<>();
        Set<Address> known = new HashSet<>(seeds);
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
        primaries = List.copyOf(served.keySet());
        owners = table;
        if (opened) {
            for (Node node : primaries) {
                var _ = probe(node);
            }
        }
        nodes.values().stream().filter(node -> !known.contains(node.address)).forEach(Node::retire);
        nodes.keySet().retainAll(known);
    }

    private Address addressOf(Member member) {
        boolean byName = dialer.tls && !member.hostname().isEmpty();
        return mapping.apply(
                byName ? new Address(member.hostname(), member.address().port()) : member.address());
    }

    private Node node(Address address) {
        return nodes.computeIfAbsent(
                address, absent -> new Node(dialer, address, (node, info) -> info.require(options, true)));
    }
}
