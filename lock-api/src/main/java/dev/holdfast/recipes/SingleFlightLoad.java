package dev.holdfast.recipes;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.SingleFlight;
import dev.holdfast.runtime.Futures;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Single flight: look, lock, look again, load.
 *
 * @param lock the entry's lock
 */
public record SingleFlightLoad(DistributedLock lock) implements SingleFlight {
    @Override
    public <T, E extends Exception> T get(Duration wait, Supplier<Optional<T>> look, DistributedLock.Body<T, E> load)
            throws E, InterruptedException {
        Optional<T> found = look.get();
        if (found.isPresent()) {
            return found.get();
        }
        return lock.<T, E>call(wait, hold -> {
            Optional<T> loadedMeanwhile = look.get();
            return loadedMeanwhile.isPresent() ? loadedMeanwhile.get() : load.run(hold);
        });
    }

    @Override
    public <T> CompletableFuture<T> getAsync(
            Duration wait,
            Supplier<? extends CompletionStage<Optional<T>>> look,
            Function<? super Hold, ? extends CompletionStage<T>> load) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Futures.onDone(
                orElse(look, () -> lockAndLoad(wait, look, load, result)),
                (value, error) -> Futures.complete(result, value, error));
        return result;
    }

    private <T> CompletionStage<T> lockAndLoad(
            Duration wait,
            Supplier<? extends CompletionStage<Optional<T>>> look,
            Function<? super Hold, ? extends CompletionStage<T>> load,
            CompletableFuture<T> caller) {
        CompletableFuture<T> call = lock.callAsync(wait, hold -> orElse(look, () -> load.apply(hold)));
        Futures.after(caller, () -> call.cancel(false));
        return call;
    }

    private static <T> CompletionStage<T> orElse(
            Supplier<? extends CompletionStage<Optional<T>>> look, Supplier<CompletionStage<T>> otherwise) {
        return look.get()
                .thenCompose(
                        found -> found.isPresent() ? CompletableFuture.completedFuture(found.get()) : otherwise.get());
    }
}
