package dev.holdfast.jdbc;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Turn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The first live claims of one name's queue. Whoever is behind a waiting claim waits too, so the front that ends in a
 * waiting claim decides for the whole queue, however long that is.
 *
 * @param whole whether no claim is behind these
 * @param keptPlace the {@linkplain Places kept place} ahead of them; nobody holds while there is one
 */
record Front(List<Entry> entries, boolean whole, @Nullable KeptPlace keptPlace) {
    /** One stored claim. */
    record Entry(String id, Mode mode, long token, String session, long microsLeft, String details) {}

    /** A released claim's row, which lapses when its client's turn ends. */
    record KeptPlace(String id, long microsLeft) {}

    /** Whether every granted claim is here. */
    boolean decides() {
        return whole || fitting() < entries.size();
    }

    /** How many of the entries are granted. They are the first. */
    int granted() {
        return keptPlace == null ? fitting() : 0;
    }

    private int fitting() {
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

    /** About how many hand-overs these entries take: readers go in together, and N permits N at a time. */
    int handOvers(int from, int to) {
        double count = 0;
        for (int i = from; i < to; i++) {
            Mode mode = entries.get(i).mode;
            if (mode.isPermit()) {
                count += 1.0 / mode.code();
            } else if (!mode.isShared()
                    || (i + 1 < entries.size() && !entries.get(i + 1).mode.isShared())) {
                count++;
            }
        }
        return (int) count;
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

    /** Where a claim stands, if a kept place is not counted: at its index, or else behind all of these. */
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
