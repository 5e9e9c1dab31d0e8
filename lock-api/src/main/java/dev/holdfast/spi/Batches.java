package dev.holdfast.spi;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Builds the one ordered answer that {@link LockStore} gives to a list, from a client's many. Nothing here blocks. */
public final class Batches {
    private Batches() {}

    /**
     * The results, in order, once every future is done. It fails if any of them does, so to fail one request alone, answer
     * it with {@link Outcome.Failed}. The list must not change meanwhile.
     */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }

    /**
     * Works through a long list, such as that of {@link LockStore#renew}, one chunk after another, so that other requests
     * get their turn between them. The results are joined in order. The first failure ends the work.
     *
     * @param size the most items in a chunk
     * @throws IllegalArgumentException if {@code size} is not positive
     */
    public static <T, R> CompletableFuture<List<R>> inChunks(
            List<T> items, int size, Function<List<T>, CompletableFuture<List<R>>> work) {
        if (size < 1) {
            throw new IllegalArgumentException("A chunk needs at least one item, but the size is " + size);
        }
        CompletableFuture<List<R>> results = CompletableFuture.completedFuture(new ArrayList<>(items.size()));
        for (int from = 0; from < items.size(); from += size) {
            List<T> chunk = items.subList(from, Math.min(items.size(), from + size));
            results = results.thenCompose(earlier -> work.apply(chunk).thenApply(more -> {
                earlier.addAll(more);
                return earlier;
            }));
        }
        return results;
    }
}
