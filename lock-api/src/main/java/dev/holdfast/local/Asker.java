package dev.holdfast.local;

import org.jspecify.annotations.Nullable;

/**
 * Who asked for one name, and when. It is taken down on the calling thread.
 *
 * @param spec what it wants
 * @param caller the blocking call that the hold will belong to; null for an asynchronous one
 * @param threadName for operators
 * @param sinceMillis the wall clock, for operators
 * @param askedAt the monotonic clock
 */
record Asker(LockSpec spec, @Nullable Caller caller, String threadName, long sinceMillis, long askedAt) {
    static Asker here(LockSpec spec, @Nullable Caller caller, long now) {
        return new Asker(spec, caller, Thread.currentThread().getName(), System.currentTimeMillis(), now);
    }
}
