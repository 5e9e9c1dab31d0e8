package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import org.jspecify.annotations.Nullable;

/** What has gone wrong with a session's registration since it was last confirmed. It runs inside the guard. */
final class Outage {
    private @Nullable LockException storeFailure;

    /** Whether the registration ran out after that failure, if there was one. */
    private boolean lapsed;

    boolean isOngoing() {
        return lapsed || storeFailure != null;
    }

    void noteFailure(LockException cause) {
        storeFailure = cause;
        lapsed = false;
    }

    void noteLapse() {
        lapsed = true;
    }

    void end() {
        storeFailure = null;
        lapsed = false;
    }

    /** The last thing that went wrong, if any. */
    @Nullable
    LockException latest() {
        return lapsed ? lapse() : storeFailure;
    }

    /** Why a lease ran out. */
    LockException lapse() {
        String why = storeFailure == null ? ", because of a pause or a slow store" : ": " + storeFailure.getMessage();
        return new LockUnavailableException("its lease was not renewed in time" + why);
    }
}
