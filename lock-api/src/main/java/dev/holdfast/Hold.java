package dev.holdfast;

import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A lock that the caller has. It renews itself until it is closed, lost, or its thread dies.
 *
 * <p>A hold from a blocking acquire belongs to its thread, which alone may close it. One from an asynchronous acquire
 * belongs to no thread. Any thread may call the other methods.
 */
public interface Hold extends AutoCloseable {
    /** The lock's name. For a multi-lock, the first of its names in sorted order. */
    String name();

    /**
     * The fencing token of {@link #name}. An exclusive hold's token is above that of every earlier hold of the name, so
     * a resource that remembers the highest token it saw can refuse a former holder.
     */
    long token();

    /** The token of each name that this hold covers. */
    default Map<String, Long> tokens() {
        return Map.of(name(), token());
    }

    /** Whether no rival can have been granted yet. It does no I/O, and once it is false it stays false. */
    boolean isValid();

    /**
     * Checks {@link #isValid}.
     *
     * @throws LockLostException with the cause, if the hold is lost or closed
     */
    void ensureValid();

    /**
     * Runs {@code callback} once, on one of the client's callback threads, if the hold is lost before it is closed.
     * That includes a hold that is lost already. If the store still has the claim, as after a force-release, it is kept
     * until the callbacks return or the hold is closed, for the {@code close-wait} or half a lease at most.
     */
    void onLost(Runnable callback);

    /**
     * Gives the lock up, and waits for the store to confirm it for at most the I/O timeout. A release that fails is
     * retried in the background and does not throw. Later calls do nothing.
     *
     * @throws LockLostException if the hold was lost first, so the work that it guarded may have overlapped a rival's
     * @throws IllegalMonitorStateException if the hold belongs to another thread; nothing changes
     */
    @Override
    void close();

    /** As {@link #close}, without blocking. The future fails with {@link LockLostException} for a lost hold. */
    CompletableFuture<Void> closeAsync();
}
