package dev.holdfast.spi;

import dev.holdfast.LockConfigException;
import java.util.List;

/** Where one claim stands in its name's queue: the rule that every store that queues shares. */
public sealed interface Turn {
    /**
     * Decides for the claim at {@code index}, from the claims ahead of it. A granted claim stays granted whoever else
     * leaves or joins.
     *
     * @param queue the modes of the name's live claims, granted or not, oldest first
     */
    static Turn of(List<Mode> queue, int index) {
        Mode mine = queue.get(index);
        int otherMode = -1;
        for (int i = index - 1; i >= 0; i--) {
            Mode ahead = queue.get(i);
            if (mine.isPermit() && ahead.isPermit() && !mine.equals(ahead)) {
                return new Mismatch(mine.code(), ahead.code());
            }
            if (mine.isExclusive() || (mine.isShared() && !ahead.isShared())) {
                return new Wait(i, i + 1);
            }
            if (otherMode < 0 && !mine.equals(ahead)) {
                otherMode = i;
            }
        }
        if (otherMode >= 0) {
            return new Wait(otherMode, otherMode + 1);
        }
        return mine.isPermit() && index >= mine.code() ? new Wait(index - mine.code(), index) : new Go();
    }

    /** The claim is granted. */
    record Go() implements Turn {}

    /**
     * The claim cannot be granted until one of a range of claims leaves or changes its mode. Watch those, and decide
     * again.
     *
     * @param from the index of the first
     * @param to the index after the last
     */
    record Wait(int from, int to) implements Turn {}

    /**
     * A claim ahead counts another number of permits. Answer with {@link #outcome}; the engine then releases the claim.
     *
     * @param mine this claim's count
     * @param theirs the other's
     */
    record Mismatch(int mine, int theirs) implements Turn {
        /** The refusal, which names both counts. */
        public Outcome outcome(Name name) {
            return new Outcome.Failed(new LockConfigException("Semaphore " + name + " is in use with " + theirs
                    + " permits, but this client asks for " + mine + ". Give every node the same count."));
        }
    }
}
