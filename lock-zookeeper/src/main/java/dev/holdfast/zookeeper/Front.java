package dev.holdfast.zookeeper;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/**
 * What a {@link Line} remembers of its last listing. Claims join only at the end, so whoever is ahead of a listed claim
 * was listed too. In a long queue, asking after those few nodes stands in for listing it all at each release.
 */
final class Front {
    /** Listing a queue no longer than this costs about as much as asking after its front. */
    private static final int SHORT_QUEUE = 64;

    private static final int MOST_ASKED = 256;

    private final Deque<ClaimNode> listed = new ArrayDeque<>();
    private int lastSequence = ClaimNode.EXHAUSTED;

    void listed(List<ClaimNode> queue) {
        listed.clear();
        listed.addAll(queue);
        lastSequence = queue.isEmpty() ? ClaimNode.EXHAUSTED : listed.getLast().sequence();
    }

    /** The most claims that can be ahead of one that was made after the listing. */
    long mostAheadOf(ClaimNode later) {
        return later.sequence() == ClaimNode.EXHAUSTED || later.sequence() <= lastSequence
                ? Long.MAX_VALUE
                : (long) listed.size() + later.sequence() - lastSequence - 1;
    }

    /**
     * The nodes that decide whether our oldest waiter is granted, and whom the next one then watches. Empty where a
     * listing is needed, or is as cheap.
     */
    List<ClaimNode> deciding(Predicate<ClaimNode> isOurs) {
        int most = listed.size() <= SHORT_QUEUE ? 0 : Math.min(MOST_ASKED, listed.size() / 4);
        List<ClaimNode> nodes = new ArrayList<>();
        int ours = 0;
        for (ClaimNode node : listed) {
            if (nodes.size() == most) {
                break;
            }
            nodes.add(node);
            if (isOurs.test(node) && node.mode().isExclusive() && ++ours == 2) {
                return List.copyOf(nodes);
            }
        }
        return List.of();
    }

    /** Forgets a node near the front. */
    void gone(ClaimNode node) {
        listed.removeFirstOccurrence(node);
    }
}
