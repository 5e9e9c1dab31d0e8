package dev.holdfast.claim;

import dev.holdfast.LockException;
import dev.holdfast.spi.Mode;
import java.util.concurrent.CompletableFuture;

/** One claim, from the engine's side. All but {@link #isValid} is called in the engine loop. */
public interface ClaimHandle {
    /** Whether it is granted, and no rival can have been. */
    boolean isValid(long now);

    /** Takes the token of the grant, to hand it out; 0 if that is not safe. */
    long token();

    /** How many passes were used before the grant, by the claims whose place it took. */
    default int firstPass() {
        return 0;
    }

    /** Whether the store's own token for the grant explains {@link #token} to someone who inspects it. */
    boolean showsToken();

    /**
     * Stores new details, and perhaps a change to shared.
     *
     * @param passes the hand-offs so far
     * @param done completed when the store has confirmed it, or has failed to twice
     */
    void update(Mode mode, String details, int passes, CompletableFuture<Void> done);

    /**
     * Removes the claim, in whatever state, and tells the listener no more. The other parameters are as for {@link #update}.
     *
     * @param inTurn see {@link dev.holdfast.spi.Request#inTurn}; only for a grant that is valid
     */
    void release(int passes, boolean inTurn, CompletableFuture<Void> done);

    /** Hears how a claim fares. It is never told from within a call of its own to the claim. */
    interface Listener {
        /** A rival is ahead. */
        void queued();

        void granted();

        /** A claim that would not wait met a rival, and is over. */
        void busy();

        /** The claim failed, or its grant is lost. The listener must release it. */
        void failed(LockException cause);
    }
}
