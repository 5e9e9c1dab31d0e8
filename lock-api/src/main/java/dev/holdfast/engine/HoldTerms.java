package dev.holdfast.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;

/**
 * The options that every kind of lock has.
 *
 * @param maxHoldNanos the age at which a hold is lost
 * @param label shown to operators; may be empty
 */
record HoldTerms(long maxHoldNanos, String label) {
    /** About 73 years: longer than any wait or hold, and short enough to add to a clock reading. */
    static final long FOREVER = Long.MAX_VALUE / 4;

    static final HoldTerms USUAL = new HoldTerms(FOREVER, "");

    private static final Duration LONGEST = Duration.ofNanos(FOREVER);
    private static final int MAX_LABEL_BYTES = 256;

    static long nanos(String what, Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException(what + " cannot be negative, but is " + duration);
        }
        return duration.compareTo(LONGEST) < 0 ? duration.toNanos() : FOREVER;
    }

    HoldTerms withMaxHold(Duration age) {
        if (age.isZero()) {
            throw new IllegalArgumentException("maxHold must be longer than zero");
        }
        return new HoldTerms(nanos("maxHold", age), label);
    }

    HoldTerms withLabel(String text) {
        int bytes = text.getBytes(UTF_8).length;
        if (bytes > MAX_LABEL_BYTES) {
            throw new IllegalArgumentException(
                    "A label can have at most " + MAX_LABEL_BYTES + " UTF-8 bytes, but this one has " + bytes);
        }
        return new HoldTerms(maxHoldNanos, text);
    }
}
