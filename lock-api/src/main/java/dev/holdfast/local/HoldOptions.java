package dev.holdfast.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;

/**
 * The options that every kind of lock has.
 *
 * @param maxHoldNanos the age at which a hold is lost
 * @param label shown to operators; may be empty
 */
public record HoldOptions(long maxHoldNanos, String label) {
    /** About 73 years: longer than any wait or hold, and short enough to add to a clock reading. */
    public static final long FOREVER = Long.MAX_VALUE / 4;

    public static final HoldOptions DEFAULT = new HoldOptions(FOREVER, "");

    private static final Duration LONGEST = Duration.ofNanos(FOREVER);
    private static final int MAX_LABEL_BYTES = 256;

    public static long nanos(String what, Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException(what + " cannot be negative, but is " + duration);
        }
        return duration.compareTo(LONGEST) < 0 ? duration.toNanos() : FOREVER;
    }

    public HoldOptions withMaxHold(Duration age) {
        if (age.isZero()) {
            throw new IllegalArgumentException("maxHold must be longer than zero");
        }
        return new HoldOptions(nanos("maxHold", age), label);
    }

    public HoldOptions withLabel(String text) {
        // The first test keeps a huge label from being copied.
        if (text.length() > MAX_LABEL_BYTES || text.getBytes(UTF_8).length > MAX_LABEL_BYTES) {
            throw new IllegalArgumentException("A label can have at most " + MAX_LABEL_BYTES
                    + " UTF-8 bytes, but this one has more, in " + text.length() + " characters");
        }
        return new HoldOptions(maxHoldNanos, text);
    }
}
