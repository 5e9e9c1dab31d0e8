package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.store.StoreConnection;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What has gone wrong with a session's registration since it was last confirmed. It logs the start and the end of each
 * outage, once. It runs in the engine loop.
 */
final class Outage {
    private final StoreConnection connection;
    private final BooleanSupplier worthLogging;
    private @Nullable LockException storeFailure;

    /** Whether the registration ran out after that failure, if there was one. */
    private boolean lapsed;

    Outage(StoreConnection connection, BooleanSupplier worthLogging) {
        this.connection = connection;
        this.worthLogging = worthLogging;
    }

    boolean isOngoing() {
        return lapsed || storeFailure != null;
    }

    void noteFailure(LockException cause) {
        logStart(cause);
        storeFailure = cause;
        lapsed = false;
    }

    void noteReplacement(LockException cause) {
        connection.loop().warn(cause.getMessage() + ".");
        storeFailure = cause;
        lapsed = false;
    }

    /** Returns why the registration ran out. */
    LockException noteLapse() {
        LockException cause = lapse();
        logStart(cause);
        lapsed = true;
        return cause;
    }

    private void logStart(LockException cause) {
        if (!isOngoing() && worthLogging.getAsBoolean()) {
            connection.loop().warn("Cannot renew locks on " + connection + ": " + cause.getMessage());
        }
    }

    void endByRegistering() {
        if (isOngoing() && worthLogging.getAsBoolean()) {
            connection.loop().info("Registered again with " + connection);
        }
        end();
    }

    void end() {
        storeFailure = null;
        lapsed = false;
    }

    /** Why the client is not registered: the last thing that went wrong, or else that the store is slow. */
    LockException latest() {
        return lapsed ? lapse() : storeFailure != null ? storeFailure : connection.timedOut();
    }

    /** Why a lease ran out. */
    LockException lapse() {
        String why = storeFailure == null ? ", because of a pause or a slow store" : ": " + storeFailure.getMessage();
        return new LockUnavailableException("its lease was not renewed in time" + why);
    }
}
