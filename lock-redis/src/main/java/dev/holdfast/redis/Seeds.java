package dev.holdfast.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The Sentinels or Cluster nodes that a URL lists, and which deployment each leads to. A deployment has no id of its own,
 * so two servers belong to the same one if they know of a common member.
 */
final class Seeds {
    private static final long PATIENCE = Duration.ofSeconds(1).toNanos();

    private final Dialer dialer;
    private final List<Address> listed;
    private final Function<Node, CompletableFuture<Set<String>>> membersKnownTo;
    private volatile Map<Address, Integer> deployments = Map.of();

    /** {@code membersKnownTo} gives nothing for a server that leads to no locks. */
    Seeds(Dialer dialer, List<Address> listed, Function<Node, CompletableFuture<Set<String>>> membersKnownTo) {
        this.dialer = dialer;
        this.listed = listed;
        this.membersKnownTo = membersKnownTo;
    }

    /** Blocks to find out whether the listed servers are one deployment. */
    void open() {
        if (listed.size() > 1) {
            Poll<Set<String>> poll = Futures.await(ask(members -> false));
            if (poll.answers.isEmpty()) {
                throw poll.shortfall("Cannot reach " + dialer.config);
            }
            group(poll);
        }
    }

    /** The listed addresses, without those that lead to another deployment than the first. */
    List<Address> usable() {
        return listed.stream()
                .filter(address -> deployments.getOrDefault(address, 0) == 0)
                .toList();
    }

    /** A label for the deployment of each address that answered. */
    Map<String, String> clusters() {
        Map<String, String> labels = new HashMap<>();
        deployments.forEach((address, number) -> labels.put(address.toString(), number.toString()));
        return labels;
    }

    /**
     * Whether a client that started now would reach another deployment than the one with these members. While some
     * addresses still lead to this one, such a client is refused.
     */
    CompletableFuture<Boolean> leadElsewhere(Set<String> ours) {
        Predicate<Set<String>> isOurs = members -> !Collections.disjoint(members, ours);
        return ask(isOurs).thenApply(poll -> {
            boolean elsewhere = poll.answers.values().stream().noneMatch(isOurs)
                    && !poll.answers.values().stream().allMatch(Set::isEmpty);
            if (elsewhere) {
                group(poll);
            }
            return elsewhere;
        });
    }

    /** Asks each address over a new connection. */
    private CompletableFuture<Poll<Set<String>>> ask(Predicate<Set<String>> decides) {
        List<Node> nodes =
                listed.stream().map(address -> new Node(dialer, address)).toList();
        return Poll.of(
                        nodes,
                        PATIENCE,
                        membersKnownTo,
                        poll -> !poll.answers.isEmpty(),
                        poll -> poll.answers.values().stream().anyMatch(decides))
                .whenComplete((poll, error) -> nodes.forEach(Node::retire));
    }

    private void group(Poll<Set<String>> poll) {
        Map<Address, Set<String>> known = new HashMap<>();
        poll.answers.forEach((node, members) -> known.put(node.address, members));
        deployments = number(known);
    }

    /** Numbers the deployments from 0. Servers that are linked by a chain of common members get the same number. */
    static <T> Map<T, Integer> number(Map<T, Set<String>> membersByServer) {
        List<Set<String>> groups = new ArrayList<>();
        for (Set<String> members : membersByServer.values()) {
            Set<String> merged = new HashSet<>(members);
            groups.stream()
                    .filter(group -> !Collections.disjoint(group, members))
                    .forEach(merged::addAll);
            groups.removeIf(merged::containsAll);
            if (!merged.isEmpty()) {
                groups.add(merged);
            }
        }
        Map<T, Integer> numbers = new HashMap<>();
        membersByServer.forEach((server, members) -> {
            for (int i = 0; i < groups.size(); i++) {
                if (!Collections.disjoint(groups.get(i), members)) {
                    numbers.put(server, i);
                }
            }
        });
        return numbers;
    }
}
