package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import org.jspecify.annotations.Nullable;

/**
 * A claim's node, named {@code _c_<id>-<mode>-lock-<sequence>} so that an {@code InterProcessMutex} queues behind it.
 * The name has the mode at birth: {@code x}, {@code s} or {@code p<permits>}. The data has the current mode's code, a
 * space, and the details. The two modes differ only after a downgrade, so only at the head of a queue.
 *
 * @param name the node's name
 * @param id the claim's id; for another library's node, its name
 * @param mode the mode at birth
 * @param sequence its place, or {@link #EXHAUSTED}
 */
record ClaimNode(String name, String id, Mode mode, int sequence) {
    /** A parent's counter stops here, or reads negative for overlapping creates. It then says nothing about order. */
    static final int EXHAUSTED = Integer.MAX_VALUE;

    private static final String PREFIX = "_c_";
    private static final String MARKER = "lock-";
    private static final int DIGITS = 10;

    /** The name to which the server appends the sequence. */
    static String stem(Claim claim) {
        Mode mode = claim.mode();
        return PREFIX
                + claim.id()
                + (mode.isExclusive() ? "-x-" : mode.isShared() ? "-s-" : "-p" + mode.code() + "-")
                + MARKER;
    }

    static byte[] data(Claim claim) {
        return (claim.mode().code() + " " + claim.details()).getBytes(UTF_8);
    }

    /** Reads a child's name; null if it is no claim. */
    static @Nullable ClaimNode parse(String name) {
        int marker = name.lastIndexOf(MARKER);
        int digits = marker + MARKER.length();
        if (marker < 0 || name.length() - digits < DIGITS) {
            return null;
        }
        try {
            int number = Integer.parseInt(name, digits, name.length(), 10);
            int sequence = number < 0 ? EXHAUSTED : number;
            int idEnd = name.indexOf('-');
            // Our ids have a dot and no dash. Curator's are UUIDs.
            if (!name.startsWith(PREFIX) || idEnd + 2 >= marker || name.lastIndexOf('.', idEnd) < 0) {
                return new ClaimNode(name, name, Mode.EXCLUSIVE, sequence);
            }
            Mode mode = switch (name.charAt(idEnd + 1)) {
                case 's' -> Mode.SHARED;
                case 'p' -> new Mode(Integer.parseInt(name, idEnd + 2, marker - 1, 10));
                default -> Mode.EXCLUSIVE;
            };
            return new ClaimNode(name, name.substring(PREFIX.length(), idEnd), mode, sequence);
        } catch (IllegalArgumentException notANumber) {
            return null;
        }
    }

    boolean isForeign() {
        return id.equals(name);
    }

    /** The claim as it now stands, given this node's data. */
    Claim claim(Name lock, byte[] data) {
        if (isForeign()) {
            return new Claim(lock, id, mode, "");
        }
        String text = new String(data, UTF_8);
        return new Claim(lock, id, isDowngraded(data) ? Mode.SHARED : mode, text.substring(text.indexOf(' ') + 1));
    }

    boolean isDowngraded(byte[] data) {
        return !isForeign() && mode.isExclusive() && new String(data, UTF_8).startsWith(Mode.SHARED.code() + " ");
    }
}
