package dev.holdfast.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The stored layout, version 1. Under {@code holdfast/<namespace>/}:
 *
 * <pre>
 * locks/NAME/CLIENT-SLOT   "CLAIM-ID MODE DETAILS", on the client's lease
 * sessions/LEASE           the client's fence, on that lease
 * cluster                  a random value, which tells this cluster from others
 * records/KEY              "SECONDS VALUE", on a lease of its own unless SECONDS is 0
 * </pre>
 *
 * In the native layout a user's claim is at {@code NAME/CLIENT-SLOT}, beside the {@code NAME/LEASE} of etcd's own lock.
 */
final class Layout {
    private static final String ROOT = "holdfast/";
    private static final int CLIENT_LENGTH = 16;
    private static final Pattern ETCD_LEAF = Pattern.compile("-?[0-9a-f]{1,16}");

    private final String root;
    private final String locks;
    private final boolean nativeNames;

    Layout(String namespace, boolean nativeNames) {
        this.root = ROOT + namespace + "/";
        this.locks = root + "locks/";
        this.nativeNames = nativeNames;
    }

    static ByteSequence bytes(String text) {
        return ByteSequence.from(text, UTF_8);
    }

    /** Refuses a native name whose keys would lie among the library's own. */
    void check(Name name) {
        if (isNative(name) && (name.text() + "/").startsWith(ROOT)) {
            throw new IllegalArgumentException("With layout=native, the lock " + name + " would lie under '" + ROOT
                    + "', where Holdfast keeps its own keys in etcd. Choose another name.");
        }
    }

    /** The prefix of a name's claims. */
    ByteSequence queue(Name name) {
        return bytes(directory(name));
    }

    ByteSequence claimKey(Name name, String clientId, long slot) {
        return bytes(directory(name) + clientId + "-" + slot);
    }

    static ByteSequence claimValue(Claim claim) {
        return bytes(claim.id() + " " + claim.mode().code() + " " + claim.details());
    }

    /** The claims among the keys under a name's {@link #queue}, oldest first. */
    List<Entry> entries(Name name, List<KeyValue> keys) {
        List<Entry> entries = new ArrayList<>(keys.size() + 1);
        for (KeyValue key : keys) {
            Entry entry = entry(name, key);
            if (entry != null) {
                entries.add(entry);
            }
        }
        entries.sort(Comparator.comparingLong(Entry::revision));
        return entries;
    }

    /** The claim at a key under a name's {@link #queue}; null for an application's key, or a longer native name's. */
    @Nullable
    Entry entry(Name name, KeyValue stored) {
        String leaf = stored.getKey().toString().substring(directory(name).length());
        boolean ours = isOurs(leaf);
        if (stored.getLease() == 0 || !(ours || leaf.equals(Long.toString(stored.getLease(), 16)))) {
            return null;
        }
        Claim claim = ours ? claim(name, stored.getValue().toString()) : null;
        if (claim == null) {
            claim = new Claim(name, leaf + "@" + stored.getCreateRevision(), Mode.EXCLUSIVE, "");
        }
        return new Entry(stored.getKey(), claim, stored.getCreateRevision(), stored.getLease());
    }

    /** The prefix of the claims of all users' names that start with a text. */
    ByteSequence names(String prefix) {
        return bytes(nativeNames ? prefix : locks + Name.encode(prefix));
    }

    /** The name that a key under {@link #names} could be a claim on; null if none. */
    @Nullable
    Name nameOf(ByteSequence stored) {
        String key = stored.toString();
        int slash = key.lastIndexOf('/');
        String leaf = key.substring(slash + 1);
        try {
            if (!nativeNames) {
                return isOurs(leaf) && key.indexOf('/', locks.length()) == slash
                        ? Name.decode(key.substring(locks.length(), slash))
                        : null;
            }
            boolean isClaim = isOurs(leaf) || ETCD_LEAF.matcher(leaf).matches();
            return isClaim && slash > 0 && !key.startsWith(ROOT) ? Name.of(key.substring(0, slash)) : null;
        } catch (IllegalArgumentException notAName) {
            return null;
        }
    }

    ByteSequence session(long lease) {
        return bytes(root + "sessions/" + Long.toHexString(lease));
    }

    /** A key that is never written, and that every client may read and delete. */
    ByteSequence probe() {
        return session(0);
    }

    ByteSequence cluster() {
        return bytes(root + "cluster");
    }

    /** The prefix of all records. */
    ByteSequence records() {
        return bytes(root + "records/");
    }

    ByteSequence record(Name key) {
        return records().concat(bytes(key.encoded()));
    }

    Name recordKey(ByteSequence stored) {
        return Name.decode(stored.substring(records().size()).toString());
    }

    /** Whether a leaf is CLIENT-SLOT. Every waiting client parses every put, so this and {@link #claim} use no regex. */
    private static boolean isOurs(String leaf) {
        if (!leaf.startsWith("-", CLIENT_LENGTH)) {
            return false;
        }
        for (int i = 0; i < CLIENT_LENGTH; i++) {
            char c = leaf.charAt(i);
            if (!isDigit(c) && (c < 'a' || c > 'z')) {
                return false;
            }
        }
        return isNumber(leaf, CLIENT_LENGTH + 1, leaf.length());
    }

    /** Null if {@link #claimValue} did not write it. */
    private static @Nullable Claim claim(Name name, String value) {
        int from = value.indexOf(' ') + 1;
        int to = value.indexOf(' ', from);
        if (to < 0 || !(value.startsWith("-1 ", from) || (to - from <= 9 && isNumber(value, from, to)))) {
            return null;
        }
        Mode mode = new Mode(Integer.parseInt(value, from, to, 10));
        return new Claim(name, value.substring(0, from - 1), mode, value.substring(to + 1));
    }

    private static boolean isNumber(String text, int from, int to) {
        int end = from;
        while (end < to && isDigit(text.charAt(end))) {
            end++;
        }
        return end == to && from < to;
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    private String directory(Name name) {
        return isNative(name) ? name.text() + "/" : locks + name.encoded() + "/";
    }

    private boolean isNative(Name name) {
        return nativeNames && !name.isReserved();
    }
}
