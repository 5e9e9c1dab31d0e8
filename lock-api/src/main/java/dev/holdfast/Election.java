package dev.holdfast;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One candidate's standing for leadership. A term is an exclusive hold of the election's name, so the old leader is
 * invalid before the next is elected, and the hold's token orders the terms. After a loss the candidate stands again.
 */
public interface Election extends AutoCloseable {
    /** This candidate's term, while it is valid. It does no I/O. */
    Optional<Hold> term();

    /** Waits until this candidate leads. Empty if the wait ends first. */
    Optional<Hold> awaitTerm(Duration wait) throws InterruptedException;

    /** Completes with the current term, or else the next one. It is cancelled when the election is closed. */
    CompletableFuture<Hold> nextTerm();

    /** Asks the store who leads now. The claimant's label is the candidate's name. */
    Optional<LockInfo.Claimant> leader();

    /** Ends this candidate's term, if it has one, after {@link Listener#revoked} returns; then it stands again. */
    void stepDown();

    /** Steps down and stops standing. */
    @Override
    void close();

    /** Told of terms. Calls alternate and never overlap, so each should return promptly. */
    interface Listener {
        /** This candidate leads from now until {@code term} turns invalid. If this throws, it steps down. */
        void elected(Hold term);

        /** The term was lost, or is about to be given up. Stop the leader's work. */
        void revoked();
    }
}
