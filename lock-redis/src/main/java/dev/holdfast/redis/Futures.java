package dev.holdfast.redis;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;

/** What {@link CompletableFuture} lacks: lists of results, and failures as Holdfast's own exceptions. */
final class Futures {
    private static final int CHUNK = 1000;

    private Futures() {}

    static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }

    /** Works through a long list one part after another, so that no script keeps Redis from other requests for long. */
    static <T, R> CompletableFuture<List<R>> inChunks(
            List<T> items, Function<List<T>, CompletableFuture<List<R>>> work) {
        CompletableFuture<List<R>> results = CompletableFuture.completedFuture(new ArrayList<>(items.size()));
        for (int from = 0; from < items.size(); from += CHUNK) {
            List<T> chunk = items.subList(from, Math.min(items.size(), from + CHUNK));
            results = results.thenCompose(earlier -> work.apply(chunk).thenApply(more -> {
                earlier.addAll(more);
                return earlier;
            }));
        }
        return results;
    }

    /** Blocks while a store opens. Every request has a timeout of its own. */
    static <T> T await(CompletableFuture<T> future) {
        try {
            return future.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockUnavailableException("Interrupted while connecting to Redis", e);
        } catch (ExecutionException e) {
            throw cause(e);
        }
    }

    static Throwable unwrap(Throwable error) {
        boolean wraps = error instanceof CompletionException || error instanceof ExecutionException;
        return wraps && error.getCause() != null ? unwrap(error.getCause()) : error;
    }

    static LockException cause(Throwable error) {
        Throwable cause = unwrap(error);
        return cause instanceof LockException known
                ? known
                : new LockUnavailableException(
                        "A request to Redis failed with a " + cause.getClass().getName(), cause);
    }
}
