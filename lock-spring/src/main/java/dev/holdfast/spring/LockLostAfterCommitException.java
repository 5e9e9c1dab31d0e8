package dev.holdfast.spring;

import dev.holdfast.LockLostException;

/**
 * A {@link Locked} or {@link RunOnce} call lost its hold, and a transaction under it has committed, or its commit was
 * sent and not answered. Repeating the call may do its work twice.
 *
 * <p>This is no {@link dev.holdfast.LockException} and has none as its cause, so that a rule which retries those, or
 * their wrappers, does not match it. The {@link LockLostException} is attached as suppressed.
 */
public final class LockLostAfterCommitException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** For a call that committed, and then learned of {@code loss}. */
    public LockLostAfterCommitException(LockLostException loss) {
        super("A transaction committed under a lock that was lost, so do not simply repeat the call. "
                + loss.getMessage());
        addSuppressed(loss);
    }
}
