package dev.holdfast.claim;

import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;

/**
 * What a new claim asks for.
 *
 * @param name the lock
 * @param mode what it can be held beside
 * @param details who asks, in the stored form
 * @param waits whether it stays in the queue if a rival is ahead
 * @param inTurn see {@link dev.holdfast.spi.Request#inTurn}
 */
public record ClaimRequest(Name name, Mode mode, String details, boolean waits, boolean inTurn) {
    /** The same claim, which keeps to the order of the store's queue. */
    public ClaimRequest inQueueOrder() {
        return new ClaimRequest(name, mode, details, waits, false);
    }
}
