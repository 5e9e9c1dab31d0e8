package dev.holdfast.redis;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * How long this client has seen one Cluster node serve each of its slots, counted in the node's config epochs.
 *
 * <p>A slot that leaves and comes back can bring the state that it left with, though another node granted in it
 * meanwhile. Coming back raises the epoch, but so does importing any other slot. This tells the two apart.
 *
 * @param epoch the node's latest
 * @param spans oldest first; each has the slots of the one before it, and more
 */
record Tenure(long epoch, List<Span> spans) {
    /** The slots that the node has served ever since an epoch. */
    record Span(long first, BitSet slots) {}

    static final Tenure NONE = new Tenure(0, List.of());

    /** Adds a sighting. It must come within a grace of the last, which is too short for a grant on another node. */
    Tenure next(long newEpoch, BitSet served) {
        List<Span> all = new ArrayList<>(newEpoch < epoch ? List.of() : spans);
        all.add(new Span(newEpoch, served));
        List<Span> kept = new ArrayList<>();
        BitSet covered = new BitSet();
        for (Span span : all) {
            BitSet still = (BitSet) span.slots.clone();
            still.and(served);
            if (!still.equals(covered)) {
                if (!kept.isEmpty() && kept.get(kept.size() - 1).first == span.first) {
                    kept.remove(kept.size() - 1);
                }
                kept.add(new Span(span.first, still));
                covered = still;
            }
        }
        return new Tenure(newEpoch, kept);
    }

    /** The epoch since which the node has served a slot without a break. */
    long first(int slot) {
        for (Span span : spans) {
            if (span.slots.get(slot)) {
                return span.first;
            }
        }
        return epoch;
    }
}
