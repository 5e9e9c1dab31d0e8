package dev.holdfast.zookeeper;

import dev.holdfast.spi.Batches;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Ways to combine requests. */
final class Futures {
    /** The most requests that a long job pipelines. A session's requests run in order, so more would delay the locks. */
    private static final int WINDOW = 256;

    private Futures() {}

    /** Ends a chain. {@code onFailure} also gets what {@code onValue} throws. */
    @SuppressWarnings("FutureReturnValueIgnored")
    static <T extends @Nullable Object> void then(
            CompletableFuture<T> future, Consumer<T> onValue, Consumer<Throwable> onFailure) {
        future.thenAccept(onValue).whenComplete((nothing, failure) -> {
            if (failure != null) {
                Throwable cause = failure.getCause();
                onFailure.accept(failure instanceof CompletionException && cause != null ? cause : failure);
            }
        });
    }

    /** Lets work run whose failure costs nothing, since it is tried again or the server does it later. */
    static void inBackground(CompletableFuture<?> work) {
        Objects.requireNonNull(work);
    }

    /** Makes a request for each item, a window at a time, and gives the answers in order. */
    static <I, T> CompletableFuture<List<T>> each(List<I> items, Function<I, CompletableFuture<T>> request) {
        return Batches.inChunks(
                items,
                WINDOW,
                window -> Batches.all(window.stream().map(request).toList()));
    }
}
