package dev.holdfast.bench;

/** A way to ask for a lock. */
enum Kind {
    EXCLUSIVE,
    FAIR,
    READ,
    WRITE,
    SEMAPHORE,
    /** All of the names, or none. */
    MULTI,
    /** Each of the names as a lock of its own, all asked for before any answer is awaited. */
    ASYNC,
    /** Through {@code java.util.concurrent.locks.Lock}. */
    JDK,
    /** One attempt. */
    TRY;

    static final int PERMITS = 4;
}
