package dev.holdfast.tck.chaos;

/**
 * A broken promise that a history proves.
 *
 * @param kind which
 * @param time when, on the history's clock
 * @param evidence the holds or events that show it
 */
public record Violation(Kind kind, long time, String evidence) {
    /** What the checker looks for. */
    public enum Kind {
        /** Conflicting holds were valid at once. */
        OVERLAP,
        /** A later hold's token was too low. */
        FALLING_TOKEN,
        /** A resource that checks tokens would have taken a former holder's write. */
        STALE_WRITE,
        /** A job ran twice within its period. */
        RAN_TWICE,
        /** A claim that nobody wanted outlived its bound. */
        ORPHAN,
        /** A worker got no lock after the faults had ended. */
        NO_RECOVERY,
        /** A call failed in a way that no fault excuses. */
        ERROR
    }
}
