package dev.holdfast.redis;

import dev.holdfast.spi.Name;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Which keys hold what. Outside a Cluster everything is in "slot" 0, and keys have no tag.
 *
 * @param namespace the application's
 * @param cluster whether keys carry a hash tag
 * @param asRLock whether a user's name is its own key, as in the native layout
 */
record Layout(String namespace, boolean cluster, boolean asRLock) {
    static final String ROOT = "holdfast:";
    static final String LOCK = ":lock:";
    static final String RECORD = ":record:";
    static final String GUARD = ":guard:";

    /** A script serves one slot, so names share a few evenly spaced slots, and batches stay large. */
    private static final int BUCKETS = 16;

    private static final int SPACING = Slots.COUNT / BUCKETS;

    static final List<Integer> BUCKET_SLOTS =
            IntStream.range(0, BUCKETS).mapToObj(Layout::bucket).toList();

    /** The slots of records, and of locks outside the native layout. */
    List<Integer> buckets() {
        return cluster ? BUCKET_SLOTS : List.of(0);
    }

    int lockSlot(Name name) {
        return cluster && isBare(name) ? Slots.of(name.text()) : slot(name);
    }

    int slot(Name name) {
        return cluster ? bucket(Slots.of(name.encoded()) % BUCKETS) : 0;
    }

    String lockKey(Name name) {
        return isBare(name) ? name.text() : key(LOCK, name);
    }

    String key(String kind, Name name) {
        return root(slot(name)) + namespace + kind + name.encoded();
    }

    String root(int slot) {
        return cluster ? ROOT + "{" + Slots.tag(slot) + "}:" : ROOT;
    }

    /** A {@code SCAN} pattern for the keys of one kind whose names start with a prefix. It may match others too. */
    String pattern(String kind, String prefix) {
        if (asRLock && kind.equals(LOCK)) {
            return prefix.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*";
        }
        return (cluster ? ROOT + "{*}:" : ROOT) + namespace + kind + Name.encode(prefix) + "*";
    }

    /** The name of a key that {@link #pattern} matched, if it has one. */
    Optional<Name> name(String kind, String key) {
        try {
            if (asRLock && kind.equals(LOCK)) {
                Name name = Name.of(key);
                check(name);
                return Optional.of(name);
            }
            int start = cluster ? key.indexOf("}:") + 2 : ROOT.length();
            Name name = Name.decode(key.substring(start + namespace.length() + kind.length()));
            return key(kind, name).equals(key) ? Optional.of(name) : Optional.empty();
        } catch (IllegalArgumentException foreign) {
            return Optional.empty();
        }
    }

    /** Refuses a name that cannot be its own key. */
    void check(Name name) {
        if (!isBare(name)) {
            return;
        }
        String text = name.text();
        if (text.startsWith(ROOT)) {
            throw new IllegalArgumentException("With layout=native, " + name + " cannot be a lock's name: keys that"
                    + " start with '" + ROOT + "' are Holdfast's own.");
        }
        int open = text.indexOf('{');
        if (cluster && (open < 0 ? text.contains("}") : text.indexOf('}', open) <= open + 1)) {
            throw new IllegalArgumentException("With layout=native on Redis Cluster, " + name + " cannot be a lock's"
                    + " name: its braces make no hash tag, so an RLock's channel would be in another slot.");
        }
    }

    private boolean isBare(Name name) {
        return asRLock && !name.isReserved();
    }

    private static int bucket(int index) {
        return index * SPACING + SPACING / 2;
    }
}
