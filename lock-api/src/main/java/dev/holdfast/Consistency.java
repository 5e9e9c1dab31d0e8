package dev.holdfast;

import java.util.Locale;

/** How much failure a store survives without forgetting a grant, weakest first. */
public enum Consistency {
    /** One JVM only. */
    PROCESS,
    /** One primary with asynchronous copies at most. */
    BEST_EFFORT,
    /** A majority of independent servers. */
    QUORUM,
    /** On disk before it is confirmed. */
    DURABLE,
    /** On the disks of a majority before it is confirmed. */
    CONSENSUS;

    /** The spelling used in configuration, such as {@code best-effort}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
