package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** A hold turned invalid before it was closed, so a rival may have been granted the lock. */
public final class LockLostException extends LockException {
    private static final long serialVersionUID = 1;

    /** With a message that names the lock or the store. */
    public LockLostException(String message) {
        super(message, null);
    }

    /** With a message and a cause, neither of which may show a secret. */
    public LockLostException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
