package dev.holdfast.redis;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** One node's reply to {@code CLUSTER NODES}. */
record ClusterView(List<Member> members) {
    record Range(int first, int last) {}

    /**
     * One line.
     *
     * @param address as the Cluster announces it; the host is empty if a lone node does not know its own
     * @param hostname the name that it announces, or nothing
     */
    record Member(String id, Address address, String hostname, Set<String> flags, long epoch, List<Range> slots) {
        /** Only those that serve slots vote in a failover. */
        boolean isPrimary() {
            return flags.contains("master") && !slots.isEmpty();
        }

        boolean isMyself() {
            return flags.contains("myself");
        }

        boolean isHealthyPrimary() {
            return isPrimary() && !flags.contains("fail") && !flags.contains("fail?");
        }
    }

    static ClusterView parse(String text) {
        return new ClusterView(text.lines().map(ClusterView::member).toList());
    }

    /** The ids of the nodes; none if this node knows of no primary, as after {@code CLUSTER RESET}. */
    Set<String> memberIds() {
        return members.stream().anyMatch(Member::isPrimary)
                ? members.stream().map(Member::id).collect(Collectors.toSet())
                : Set.of();
    }

    /** The highest config epoch of a primary. */
    long newestEpoch() {
        return members.stream()
                .filter(Member::isPrimary)
                .mapToLong(Member::epoch)
                .max()
                .orElse(0);
    }

    /** Whether a majority of the primaries, each counted once, call this member a healthy primary. */
    static boolean vouch(Collection<ClusterView> views, String id) {
        return isMajority(
                views.stream()
                        .filter(view -> view.members.stream()
                                .anyMatch(member -> member.id.equals(id) && member.isHealthyPrimary()))
                        .toList(),
                views);
    }

    static boolean isMajority(Collection<ClusterView> some, Collection<ClusterView> all) {
        long primaries = all.stream()
                .mapToLong(
                        view -> view.members.stream().filter(Member::isPrimary).count())
                .max()
                .orElse(0);
        long voters = some.stream()
                .flatMap(view -> view.members.stream())
                .filter(member -> member.isMyself() && member.isPrimary())
                .map(Member::id)
                .distinct()
                .count();
        return voters > primaries / 2;
    }

    private static Member member(String line) {
        String[] words = line.split(" ", -1);
        String[] names = words[1].split(",", -1);
        List<Range> slots = new ArrayList<>();
        for (int i = 8; i < words.length; i++) {
            if (!words[i].isEmpty() && !words[i].startsWith("[")) {
                String[] ends = words[i].split("-", -1);
                slots.add(new Range(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])));
            }
        }
        return new Member(
                words[0],
                Address.parse(names[0].substring(0, names[0].indexOf('@'))),
                names.length > 1 ? names[1] : "",
                Set.of(words[2].split(",", -1)),
                Long.parseLong(words[6]),
                slots);
    }
}
