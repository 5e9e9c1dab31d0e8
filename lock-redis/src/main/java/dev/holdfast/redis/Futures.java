package dev.holdfast.redis;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Batches;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;

/** Waiting for Redis, with failures as Holdfast's own exceptions. */
final class Futures {
    private static final int CHUNK = 1000;

    private Futures() {}

    /** Works through a long list one part after another, so that no script keeps Redis from other requests for long. */
    static <T, R> CompletableFuture<List<R>> inChunks(
            List<T> items, Function<List<T>, CompletableFuture<List<R>>> work) {
        return Batches.inChunks(items, CHUNK, work);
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
