package dev.holdfast.redis;

import dev.holdfast.redis.ClusterView.Member;
import dev.holdfast.redis.ClusterView.Range;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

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

    Cluster(Dialer dialer, Options options, Scripts scripts, List<Address> seeds, UnaryOperator<Address> mapping) {
        super(dialer);
        this.dialer = dialer;
        this.options = options;
        this.scripts = scripts;
        this.seeds = seeds;
        this.mapping = mapping;
        seeds.forEach(this::node);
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
        Map<Node, String> ids = new HashMap<>();
        for (Sighting seen : claimants) {
            ids.put(seen.node, seen.member.id());
            for (Range range : seen.member.slots()) {
                Arrays.fill(table, range.first(), range.last() + 1, seen.node);
            }
        }
        Map<Node, Integer> firstSlots = new LinkedHashMap<>();
        for (int slot = 0; slot < table.length; slot++) {
            if (table[slot] != null && (slot == 0 || table[slot] != table[slot - 1])) {
                firstSlots.putIfAbsent(table[slot], slot);
            }
        }
        primaries = List.copyOf(firstSlots.keySet());
        owners = table;
        firstSlots.forEach((node, slot) -> {
            if (ClusterView.vouch(views.values(), ids.getOrDefault(node, ""))) {
                node.vouchedAt = askedAt;
            }
            // The first slot's state says when the node took over, for its slots that have not been used since.
            Futures.forget(scripts.probe(node, slot).thenAccept(probe -> node.incarnation = probe.incarnation()));
        });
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
