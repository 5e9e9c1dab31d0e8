package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** The lock is busy: the wait ended while a rival was confirmed to hold it. */
public final class LockTimeoutException extends LockException {
    private static final long serialVersionUID = 1;

    /** With a message that names the lock or the store. */
    public LockTimeoutException(String message) {
        super(message, null);
    }

    /** With a message and a cause, neither of which may show a secret. */
    public LockTimeoutException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
