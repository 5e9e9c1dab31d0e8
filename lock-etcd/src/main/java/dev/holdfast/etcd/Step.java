package dev.holdfast.etcd;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import java.util.concurrent.CompletableFuture;

/**
 * One claim's part in a Txn. A request usually takes one step.
 *
 * @param action what the step does
 * @param claim the claim as it now stands
 * @param own the claim's key and state
 * @param waits whether the claim stays in the queue if it is not granted
 * @param outcome the request's answer, which also identifies its writes to {@link OwnClaims}
 */
record Step(Action action, Claim claim, OwnClaim own, boolean waits, CompletableFuture<Outcome> outcome) {
    boolean adds() {
        return action == Action.ENQUEUE || action == Action.TRY;
    }

    /** Whether the engine has given up on this write, and asked for another. */
    boolean isOvertaken() {
        return action != Action.CHECK && own.writer != outcome;
    }
}
