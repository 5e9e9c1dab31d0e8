package dev.holdfast;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A named lock of any kind. It is an immutable value: making one does no I/O, and threads may share it.
 *
 * <p>A timed wait rides out outages and ends on time. It then throws {@link LockTimeoutException} if a rival was
 * confirmed, and {@link LockUnavailableException} otherwise. A zero wait makes one attempt, under the client's I/O
 * timeout. A negative wait is an {@link IllegalArgumentException}; any call on a closed client, an {@link
 * IllegalStateException}.
 */
public interface DistributedLock {
    /**
     * Waits for the lock. The hold belongs to this thread, which may acquire the lock again while it has it.
     *
     * @throws LockLostException if this would re-enter a hold that is lost and not yet closed. A new grant would give
     *     stale work a fresh token. The other blocking calls do the same; see {@link #maxHold} for an exception
     */
    Hold acquire(Duration wait) throws InterruptedException;

    /** Makes one attempt, which an interrupt does not end. Empty means busy; an outage throws. */
    Optional<Hold> tryAcquire();

    /** As {@link #acquire}, but busy is an empty result. An outage still throws. */
    Optional<Hold> tryAcquire(Duration wait) throws InterruptedException;

    /**
     * Waits without blocking. The hold belongs to no thread and never re-enters. Cancelling or completing the returned
     * future, or one derived from it, withdraws the claim; ending a chain that calls this inside {@code thenCompose}
     * does not. The future completes on a callback thread, where blocking is harmless. The hold renews until it is
     * closed: {@link #callAsync} sees to that however the work ends.
     *
     * <p>After a {@code get} that timed out or was interrupted, the wait goes on. If the returned future has no
     * stage, it then completes on the thread that next adds one or calls {@code get}, {@code join}, {@code getNow} or
     * {@code isDone}; {@code allOf} and {@code anyOf} get it up to 100 ms late, and {@code state} and {@code resultNow}
     * do not count. With none of these within one lease of the grant, the hold is closed and the future fails with
     * {@link LockLostException}.
     */
    CompletableFuture<Hold> acquireAsync(Duration wait);

    /** As {@link #acquireAsync}, but busy is an empty result. */
    CompletableFuture<Optional<Hold>> tryAcquireAsync(Duration wait);

    /**
     * Runs {@code body} under the lock. If it throws and the hold was also lost, the loss is attached as suppressed.
     *
     * @throws LockLostException if the hold was lost before the body ended
     */
    <T extends @Nullable Object, E extends Exception> T call(Duration wait, Body<T, E> body)
            throws E, InterruptedException;

    /**
     * Holds the lock until the stage that {@code body} returns has ended, however it ends. Cancelling the result
     * withdraws a waiting claim; work that has started keeps the lock until it ends.
     */
    <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Duration wait, Function<? super Hold, ? extends CompletionStage<T>> body);

    /**
     * The same lock with a fixed lease: each hold is lost and released at this age. Re-entry keeps the first age.
     *
     * <p>A hold from {@code acquire} or {@code tryAcquire} may be left to expire. Past this age it does not stop its
     * thread from taking the name with a fixed lease again, and stops other acquires for ten minutes at most. One from
     * {@link #call} stops them all until its body ends.
     */
    DistributedLock maxHold(Duration age);

    /** The same lock, whose claims show {@code label} (a request id, say) to operators. At most 256 UTF-8 bytes. */
    DistributedLock label(String label);

    /**
     * A view for code that takes a JDK lock. {@code lock()} waits for ever, through outages and interrupts. {@code
     * unlock()} throws {@link LockLostException} for a lost hold, and so does re-entering one. Conditions are not supported. Views of the same lock
     * from one client are interchangeable.
     */
    Lock asLock();

    /**
     * Work done under a lock.
     *
     * @param <T> its result
     * @param <E> what it may throw
     */
    @FunctionalInterface
    interface Body<T extends @Nullable Object, E extends Exception> {
        /** Does the work. The caller closes {@code hold}. */
        T run(Hold hold) throws E;
    }
}
