package dev.holdfast.runtime;

import static java.util.Objects.requireNonNull;

import dev.holdfast.Hold;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Joins and completes futures, and unwraps their failures. */
public final class Futures {
    private Futures() {}

    /** What to do when a stage ends. With an error, the value means nothing. */
    public interface Ending<T extends @Nullable Object> {
        void accept(T value, @Nullable Throwable error);
    }

    /** Runs {@code ending} when the stage ends. What it throws is logged, where a future would swallow it. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public static <T extends @Nullable Object> void onDone(CompletionStage<T> stage, Ending<T> ending) {
        stage.whenComplete((value, error) ->
                Log.guarded("The engine", () -> ending.accept(value, error == null ? null : unwrap(error))));
    }

    /** Runs a task when a stage ends, however it ends. */
    public static <T extends @Nullable Object> void after(CompletionStage<T> stage, Runnable task) {
        Futures.<T>onDone(stage, (value, error) -> task.run());
    }

    public static <T extends @Nullable Object> void complete(
            CompletableFuture<T> future, T value, @Nullable Throwable error) {
        if (error == null) {
            future.complete(value);
        } else {
            future.completeExceptionally(error);
        }
    }

    /** The same result, delivered where user code may run. */
    public static <T extends @Nullable Object> CompletableFuture<T> forUser(
            CompletableFuture<T> source, Scheduler scheduler) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Futures.<T>onDone(
                source, (value, error) -> scheduler.callback(() -> Futures.<T>complete(result, value, error)));
        return result;
    }

    /** Runs work under a hold, unless {@code result} is done already, and closes the hold however the work ends. */
    public static <T extends @Nullable Object> void runHolding(
            Hold hold, Function<? super Hold, ? extends CompletionStage<T>> work, CompletableFuture<T> result) {
        CompletionStage<T> stage;
        try {
            stage = result.isDone() ? result : requireNonNull(work.apply(hold), "The body returned null, not a stage");
        } catch (Throwable e) {
            stage = CompletableFuture.failedFuture(e);
        }
        Futures.<T>onDone(
                stage,
                (value, error) -> onDone(hold.closeAsync(), (nothing, loss) -> {
                    if (error != null && loss != null) {
                        error.addSuppressed(loss);
                    }
                    Futures.<T>complete(result, value, error != null ? error : loss);
                }));
    }

    public static Throwable unwrap(Throwable error) {
        return error instanceof CompletionException && error.getCause() != null ? error.getCause() : error;
    }

    /** The result of a future that is done. Its failure is thrown with the caller's own stack. */
    public static <T extends @Nullable Object> T result(CompletableFuture<T> done) {
        try {
            return done.join();
        } catch (CompletionException e) {
            throw rethrown(unwrap(e));
        }
    }

    /** A copy of an exception that was made on another thread, and that other callers may share. */
    public static RuntimeException rethrown(Throwable error) {
        String message = String.valueOf(error.getMessage());
        if (error instanceof LockUnavailableException) {
            return new LockUnavailableException(message, error.getCause());
        }
        if (error instanceof LockConfigException) {
            return new LockConfigException(message, error.getCause());
        }
        return error instanceof RuntimeException unchecked ? unchecked : new CompletionException(error);
    }
}
