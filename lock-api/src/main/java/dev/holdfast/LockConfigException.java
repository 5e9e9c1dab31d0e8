package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** The configuration, the store's settings or the request cannot work. Retrying does not help; the message says what does. */
public final class LockConfigException extends LockException {
    private static final long serialVersionUID = 1;

    /** With a message that names the lock or the store. */
    public LockConfigException(String message) {
        super(message, null);
    }

    /** With a message and a cause, neither of which may show a secret. */
    public LockConfigException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
