package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** The store could not be reached, or could not answer in time. It says nothing about who holds the lock. */
public final class LockUnavailableException extends LockException {
    private static final long serialVersionUID = 1;

    /** With a message that names the lock or the store. */
    public LockUnavailableException(String message) {
        super(message, null);
    }

    /** With a message and a cause, neither of which may show a secret. */
    public LockUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
