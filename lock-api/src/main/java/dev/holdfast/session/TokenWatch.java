package dev.holdfast.session;

import dev.holdfast.config.UseCase;
import dev.holdfast.spi.Outcome;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.StoreConnection;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a store's one sequence has gone back, as after a restore, and says whether tokens would then fall below
 * those that this client has handed out. It runs in the engine loop.
 */
final class TokenWatch {
    private final UseCase useCase;
    private final StoreConnection connection;
    private final boolean oneSequence;

    /** The highest of the store's own tokens since its sequence last went back. */
    private long seen;

    /** The highest that a holder may have, with its base and passes. */
    private long handedOut;

    private boolean fallen;

    /** Whether the store was replaced, so that its next token starts a sequence that has yet to be judged. */
    private boolean replaced;

    TokenWatch(UseCase useCase, StoreConnection connection) {
        this.useCase = useCase;
        this.connection = connection;
        this.oneSequence = connection.store().hasOneSequence();
    }

    /** Goes on from what an earlier session of this client knew. */
    void inherit(TokenWatch earlier) {
        seen = earlier.seen;
        handedOut = earlier.handedOut;
        fallen = earlier.fallen;
        replaced = earlier.replaced;
    }

    /** What the store's token for a claim that is sent now must exceed. */
    long floor() {
        return !oneSequence ? 0 : replaced ? Long.MAX_VALUE : seen;
    }

    void saw(long storeToken) {
        seen = Math.max(seen, storeToken);
    }

    void handOut(long token) {
        handedOut = Math.max(handedOut, token + Outcome.Granted.PASSES);
    }

    void storeWasReplaced() {
        replaced = true;
    }

    void fellTo(long storeToken) {
        replaced = false;
        seen = storeToken;
        fallen = handedOut > 0;
    }

    /** Whether tokens were too low at the last {@link #review}. */
    boolean hasFallen() {
        return fallen;
    }

    /** Why nothing may be granted, given the bases in this record; null if tokens are high enough. */
    @Nullable
    String review(ControlRecord control) {
        fallen = fallen && control.lowestBase(useCase.scope()) + seen <= handedOut;
        if (!fallen) {
            return null;
        }
        String use = useCase.name().equals(UseCase.DEFAULT) ? "" : " --use " + useCase.name();
        return "The tokens of " + connection
                + " have gone back, so it was restored or rebuilt. This client has handed out"
                + " tokens up to " + handedOut + ", and grants nothing until they are above that. Run 'holdfast"
                + " raise-tokens --above " + handedOut + use
                + "' on that store, or with the highest token in your data.";
    }
}
