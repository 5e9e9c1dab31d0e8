package dev.holdfast.engine;

import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that parks until its wait ends, and keeps its own deadline. */
final class BlockingWaiter extends Waiter {
    private final Thread thread = Thread.currentThread();
    private @Nullable Tenure tenure;
    private @Nullable RuntimeException error;
    private volatile boolean ended;
    private volatile boolean offered;

    BlockingWaiter(Route route, Ask ask, long waitNanos) {
        super(route, ask, waitNanos, Thread.currentThread());
    }

    @Override
    void end(@Nullable Tenure granted, @Nullable RuntimeException failure) {
        tenure = granted;
        error = failure;
        ended = true;
        if (thread != Thread.currentThread()) {
            LockSupport.unpark(thread);
        }
    }

    @Override
    boolean offer() {
        if (!offered) {
            offered = true;
            route.guard.later(() -> LockSupport.unpark(thread));
        }
        return true;
    }

    /** Empty means busy. */
    Optional<OpenHold> await(boolean interruptible) throws InterruptedException {
        route.join(this);
        boolean interrupted = false;
        boolean left = false;
        while (!ended) {
            interrupted |= Thread.interrupted();
            long remaining = deadline - route.scheduler.nanoTime();
            if (left) {
                LockSupport.park(this);
            } else if (interrupted && interruptible) {
                if (route.withdraw(this)) {
                    throw new InterruptedException("Interrupted while waiting for lock " + ask.name());
                }
                left = true;
            } else if (offered) {
                offered = false;
                route.accept(this);
            } else if (remaining <= 0) {
                left = route.expire(this);
            } else {
                LockSupport.parkNanos(this, remaining);
            }
        }
        if (interrupted) {
            thread.interrupt();
        }
        if (error != null) {
            throw Stages.rethrown(error);
        }
        return tenure == null ? Optional.empty() : Optional.of(new Handle(tenure));
    }
}
