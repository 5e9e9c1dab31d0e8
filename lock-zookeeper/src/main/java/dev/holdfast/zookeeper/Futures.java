package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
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

    static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }

    /** Makes a request for each item, a window at a time, and gives the answers in order. */
    static <I, T> CompletableFuture<List<T>> each(List<I> items, Function<I, CompletableFuture<T>> request) {
        List<T> answers = new ArrayList<>(items.size());
        CompletableFuture<?> chain = completedFuture(answers);
        for (int from = 0; from < items.size(); from += WINDOW) {
            List<I> window = items.subList(from, Math.min(items.size(), from + WINDOW));
            chain = chain.thenCompose(done -> all(window.stream().map(request).toList()))
                    .thenApply(answers::addAll);
        }
        return chain.thenApply(done -> answers);
    }
}
