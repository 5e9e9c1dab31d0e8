package dev.holdfast.engine;

import org.jspecify.annotations.Nullable;

/** One caller who wants one name. The guard protects its fields; a subclass tells the caller how it ended. */
abstract class Waiter {
    final Route route;
    final Ask ask;
    final boolean waits;
    final long start;

    /** The thread that the hold will belong to, if any. */
    final @Nullable Thread owner;

    final String threadName = Thread.currentThread().getName();
    final long sinceMillis = System.currentTimeMillis();

    volatile long deadline;
    long arrival;

    /** Whether its deadline was put off once, for an answer that a healthy store has yet to give. */
    boolean overtime;

    /** Null once it has left the queue. */
    @Nullable
    Party party;

    Waiter(Route route, Ask ask, long waitNanos, @Nullable Thread owner) {
        this.route = route;
        this.ask = ask;
        this.owner = owner;
        this.waits = waitNanos > 0;
        this.start = route.scheduler.nanoTime();
        this.deadline = start + (waits ? waitNanos : route.link.timeoutNanos);
    }

    /** Ends the wait: with a hold, with an error, or with neither for busy. It is called outside the guard. */
    abstract void end(@Nullable Tenure tenure, @Nullable RuntimeException error);

    /** Asks it to come and take a grant, which another thread may take first. False if it cannot do that. */
    boolean offer() {
        return false;
    }
}
