package dev.holdfast.jdbc;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Turn;
import java.util.ArrayList;
import java.util.List;

/**
 * The first live claims of one name's queue. Whoever is behind a waiting claim waits too, so the front that ends in a
 * waiting claim decides for the whole queue, however long that is.
 *
 * @param whole whether no claim is behind these
 */
record Front(List<Entry> entries, boolean whole) {
    /** One stored claim. */
    record Entry(String id, Mode mode, long token, String session, long microsLeft, String details) {}

    /** Whether every granted claim is here. */
    boolean decides() {
        return whole || granted() < entries.size();
    }

    /** How many of the entries are granted. They are the first. */
    int granted() {
        List<Mode> modes = modes();
        int low = 0;
        int high = modes.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Turn.of(modes, middle) instanceof Turn.Go) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** The claim's index, or -1. */
    int indexOf(String id) {
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).id.equals(id)) {
                return i;
            }
        }
        return -1;
    }

    /** Where a claim stands: at its index, or else behind all of these. */
    Turn turn(Claim claim, int index) {
        List<Mode> modes = modes();
        modes.add(claim.mode());
        return Turn.of(modes, index < 0 ? entries.size() : index);
    }

    private List<Mode> modes() {
        List<Mode> modes = new ArrayList<>(entries.size() + 1);
        entries.forEach(entry -> modes.add(entry.mode));
        return modes;
    }
}
