package dev.holdfast.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import dev.holdfast.spi.Batches;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Many calls, side by side. */
final class Futures {
    private static final int WIDTH = 4;

    private Futures() {}

    /** Makes a call for each chunk of a list, a few at a time. */
    static <T> CompletableFuture<?> inChunks(List<T> items, int size, Function<List<T>, CompletableFuture<?>> call) {
        List<CompletableFuture<Boolean>> chains = new ArrayList<>(Collections.nCopies(WIDTH, completedFuture(true)));
        int chain = 0;
        for (List<T> chunk : Lists.partition(items, size)) {
            chains.set(
                    chain,
                    chains.get(chain).thenCompose(before -> call.apply(chunk).thenApply(done -> true)));
            chain = (chain + 1) % WIDTH;
        }
        return Batches.all(chains);
    }
}
