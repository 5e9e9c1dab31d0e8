package dev.holdfast;

import java.time.Duration;

/**
 * Something that happened to a lock, for {@link LockClient#addListener}. Re-entry makes no event. A multi-lock makes
 * one for each name.
 *
 * @param type what happened
 * @param useCase the use case's name; {@code default} for the top-level keys
 * @param backend the store's {@link BackendInfo#name}
 * @param kind {@code exclusive}, {@code fair}, {@code read} or {@code semaphore}; empty for a failed renewal
 * @param name the lock's name; empty for a failed renewal
 * @param elapsed the wait that it ended, or for {@code RELEASED} and {@code LOST} the hold
 */
public record LockEvent(Type type, String useCase, String backend, String kind, String name, Duration elapsed) {
    /** What happened. Each {@code ACQUIRED} is followed by one {@code RELEASED} or one {@code LOST}. */
    public enum Type {
        /** A wait ended with a hold. */
        ACQUIRED,
        /** A wait ended because a rival held the lock. */
        BUSY,
        /** A wait ended because the store did not answer. */
        UNAVAILABLE,
        /** A valid hold was closed. */
        RELEASED,
        /** A hold turned invalid before it was closed. */
        LOST,
        /** A heartbeat failed. */
        RENEWAL_FAILED
    }
}
