package dev.holdfast.local;

import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;

/**
 * What a caller wants of one name.
 *
 * @param name the lock
 * @param mode what it can be held beside
 * @param fair whether the caller needs a claim of its own, to keep its place among other processes
 * @param options the options that every kind of lock has
 */
public record LockSpec(Name name, Mode mode, boolean fair, HoldOptions options) {
    String kind() {
        return fair ? "fair" : mode.isExclusive() ? "exclusive" : mode.isShared() ? "read" : "semaphore";
    }
}
