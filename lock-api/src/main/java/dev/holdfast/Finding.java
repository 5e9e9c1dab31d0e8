package dev.holdfast;

/**
 * The result of one check of a store.
 *
 * @param level how much it matters
 * @param subject what was checked, such as {@code eviction}
 * @param message what was found
 * @param fix what to do about it; empty when there is nothing to do
 */
public record Finding(Level level, String subject, String message, String fix) {
    /** How much a finding matters. */
    public enum Level {
        /** As it should be. */
        OK,
        /** Locking works, but could be safer or more available. */
        WARNING,
        /** Locking does not work, or breaks a guarantee. */
        ERROR
    }

    /** A check that passed. */
    public static Finding ok(String subject, String message) {
        return new Finding(Level.OK, subject, message, "");
    }

    /** A check that found a risk. */
    public static Finding warning(String subject, String message, String fix) {
        return new Finding(Level.WARNING, subject, message, fix);
    }

    /** A check that failed. */
    public static Finding error(String subject, String message, String fix) {
        return new Finding(Level.ERROR, subject, message, fix);
    }
}
