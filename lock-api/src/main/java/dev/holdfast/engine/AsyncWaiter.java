package dev.holdfast.engine;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A wait that ends in a future, on whichever of the engine's threads ends it. */
final class AsyncWaiter extends Waiter {
    private final CompletableFuture<Optional<OpenHold>> result = new CompletableFuture<>();
    private volatile Runnable cancelTimer = () -> {};

    AsyncWaiter(Route route, Ask ask, long waitNanos, @Nullable Thread owner) {
        super(route, ask, waitNanos, owner);
    }

    /** Empty means busy. Cancelling the result withdraws the claim. */
    CompletableFuture<Optional<OpenHold>> start() {
        route.join(this);
        if (!result.isDone()) {
            setTimer();
            Stages.after(result, () -> {
                cancelTimer.run();
                if (result.isCancelled()) {
                    route.withdraw(this);
                }
            });
        }
        return result;
    }

    private void setTimer() {
        cancelTimer = route.scheduler.schedule(deadline - route.scheduler.nanoTime(), () -> {
            if (!route.expire(this)) {
                setTimer();
            }
        });
    }

    @Override
    void end(@Nullable Tenure tenure, @Nullable RuntimeException error) {
        if (error != null) {
            result.completeExceptionally(error);
        } else {
            OpenHold.deliver(result, tenure == null ? null : new Handle(tenure));
        }
    }
}
