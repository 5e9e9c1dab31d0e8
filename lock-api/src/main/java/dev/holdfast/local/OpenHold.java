package dev.holdfast.local;

import dev.holdfast.Hold;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Name;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A hold as the engine makes it: closing is written once, over a release that any thread may call. */
public abstract class OpenHold implements Hold {
    public static final CompletableFuture<Void> RELEASED = CompletableFuture.completedFuture(null);

    /** For the composite locks. */
    protected OpenHold() {}

    /** The use case whose threads and timeout serve this hold. */
    public abstract UseCaseContext context();

    /** The thread that alone may close it, if any. */
    public abstract @Nullable Thread owner();

    public abstract boolean isClosed();

    /** Whether it is as old as its {@code maxHold}. */
    public abstract boolean hasReachedMaxHold();

    /** Notes that the engine itself will close it when the caller's work ends. See {@link LostHolds}. */
    public abstract void expectClose();

    /** Closes it. The result fails for a lost hold, and may complete on one of the engine's threads. */
    public abstract CompletableFuture<Void> release();

    /** Closes a hold that no caller will get. */
    public final void discard() {
        Futures.after(release(), () -> {});
    }

    /** Completes a wait, with null for busy. A hold that the future no longer accepts is released. */
    public static void deliver(CompletableFuture<Optional<OpenHold>> result, @Nullable OpenHold hold) {
        if (!result.complete(Optional.ofNullable(hold)) && hold != null) {
            hold.discard();
        }
    }

    @Override
    public final void close() {
        CompletableFuture<Void> done = releaseAsOwner();
        if (done.isDone()
                || context().loop().scheduler().await(done, context().store().timeoutNanos())) {
            Futures.result(done);
        }
    }

    @Override
    public final CompletableFuture<Void> closeAsync() {
        return Futures.forUser(releaseAsOwner(), context().loop().scheduler());
    }

    private CompletableFuture<Void> releaseAsOwner() {
        Thread owner = owner();
        if (owner != null && owner != Thread.currentThread() && !isClosed()) {
            throw new IllegalMonitorStateException("The hold of lock " + Name.quote(name()) + " belongs to thread "
                    + Name.quote(owner.getName()) + ", which alone may close it. Use acquireAsync for a hold that"
                    + " moves between threads.");
        }
        return release();
    }
}
