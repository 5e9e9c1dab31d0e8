package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** A lock operation failed. The subclass says how: busy, unavailable, lost or misconfigured. */
public abstract sealed class LockException extends RuntimeException
        permits LockTimeoutException, LockUnavailableException, LockLostException, LockConfigException {
    private static final long serialVersionUID = 1;

    LockException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
