package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spring.jpa.ThreadSessions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One call of an annotated method, from the start of its wait to its release. */
abstract sealed class Call permits BlockingCall, AsyncCall {
    final GuardedMethod method;
    final Rule.Target target;
    private final RunningCalls calls;
    private final @Nullable TransactionHolds transaction;

    /** A call from a running body is part of that body, which a shutdown lets finish. */
    private final boolean nested;

    /** The call in whose body this one was made, on the same thread. What commits under this one does under it too. */
    private final @Nullable Call outer = HoldStack.call();

    private volatile boolean committed;

    /** Set when the wait ends, before the body runs. */
    volatile @Nullable Hold hold;

    Call(
            RunningCalls calls,
            GuardedMethod method,
            @Nullable Object[] arguments,
            @Nullable TransactionHolds transaction,
            boolean nested) {
        this.calls = calls;
        this.method = method;
        this.target = method.rule().target(calls.client(), arguments);
        this.transaction = transaction;
        this.nested = nested;
    }

    /** Ends the wait, if it is still going on, with {@code reason}. */
    abstract void failWait(RuntimeException reason);

    final void shutDown() {
        if (!nested && !method.rule().waitFor().isZero()) {
            failWait(new IllegalStateException("The application is shutting down, so "
                    + GuardedMethod.describe(method.method()) + " stopped waiting for its lock"));
        }
    }

    /** Counts this call as running, and returns how long it may wait. {@link #leave} must follow. */
    final Duration enter() {
        return calls.enter(this) || nested ? method.rule().waitFor() : Duration.ZERO;
    }

    final void leave() {
        calls.leave(this);
    }

    /** Takes over the hold that an earlier call left to this transaction, which would otherwise keep this one out. */
    final boolean inherit() {
        Call earlier = transaction == null ? null : transaction.remove(identity());
        if (earlier == null) {
            return false;
        }
        hold = earlier.hold;
        earlier.leave();
        return true;
    }

    /** Leaves the hold to the caller's transaction, if there is one that has not ended. */
    final boolean leaveToTransaction() {
        return transaction != null && transaction.keep(identity(), this);
    }

    private Object identity() {
        return List.of(getClass(), target.identity());
    }

    /** The last step before the body, on the body's thread. */
    final void prepare(Hold granted, @Nullable Object[] arguments) {
        if (transaction != null) {
            transaction.join(this);
        }
        // A re-entry is no new grant, so nobody else has had the lock since the entities were refreshed.
        if (!HoldStack.covers(granted)) {
            ThreadSessions.refresh(arguments);
        }
        // An earlier name may have been lost during the wait for a later one, or any of them during the refresh.
        granted.ensureValid();
    }

    /** Notes that a transaction under this call has committed, or may have. */
    final void committed() {
        for (Call call = this; call != null; call = call.outer) {
            call.committed = true;
        }
    }

    /** What the caller gets for a loss, whose type says whether anything was committed. */
    final RuntimeException reported(LockLostException loss) {
        return committed ? calls.lostAfterCommit(loss) : loss;
    }

    final void ensureValid() {
        Hold held = hold;
        if (held != null) {
            held.ensureValid();
        }
    }

    /** As {@link #release}, without blocking. */
    final CompletableFuture<Void> releaseAsync() {
        Hold held = hold;
        CompletableFuture<Void> released = held == null ? CompletableFuture.completedFuture(null) : held.closeAsync();
        return released.whenComplete((closed, loss) -> leave());
    }

    /** Releases the hold, if there is one. */
    final void release() {
        Hold held = hold;
        try {
            if (held != null) {
                held.close();
            }
        } finally {
            leave();
        }
    }
}
