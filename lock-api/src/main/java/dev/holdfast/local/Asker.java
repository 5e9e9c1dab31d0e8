package dev.holdfast.local;

/**
 * Who asked for one name, and when. It is taken down on the calling thread.
 *
 * @param spec what it wants
 * @param caller the call that is to get the hold
 * @param threadName for operators
 * @param sinceMillis the wall clock, for operators
 * @param askedAt the monotonic clock
 */
record Asker(LockSpec spec, Caller caller, String threadName, long sinceMillis, long askedAt) {
    static Asker here(LockSpec spec, Caller caller, long now) {
        return new Asker(spec, caller, Thread.currentThread().getName(), System.currentTimeMillis(), now);
    }
}
