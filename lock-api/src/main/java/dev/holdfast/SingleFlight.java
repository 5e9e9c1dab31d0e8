package dev.holdfast;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;

/** Rebuilds a missing cache entry once, however many callers miss it: look, lock, look again, load. */
public interface SingleFlight {
    /**
     * Returns what {@code look} finds, or else what {@code load} returns. The load must store its value where the look
     * will find it. If it throws, its caller gets the exception and the next caller loads.
     */
    <T, E extends Exception> T get(Duration wait, Supplier<Optional<T>> look, DistributedLock.Body<T, E> load)
            throws E, InterruptedException;

    /** As {@link #get}, without blocking. */
    <T> CompletableFuture<T> getAsync(
            Duration wait,
            Supplier<? extends CompletionStage<Optional<T>>> look,
            Function<? super Hold, ? extends CompletionStage<T>> load);
}
