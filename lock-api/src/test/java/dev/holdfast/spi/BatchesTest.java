package dev.holdfast.spi;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class BatchesTest {
    private final List<List<Integer>> chunks = new ArrayList<>();
    private final CompletableFuture<List<Integer>> first = new CompletableFuture<>();

    private CompletableFuture<List<Integer>> fiveInPairs() {
        return Batches.inChunks(List.of(1, 2, 3, 4, 5), 2, chunk -> {
            chunks.add(chunk);
            return chunks.size() == 1 ? first : completedFuture(chunk);
        });
    }

    @Test
    void resultsKeepTheOrderOfTheirRequests() {
        CompletableFuture<String> slow = new CompletableFuture<>();
        CompletableFuture<List<String>> all = Batches.all(List.of(slow, completedFuture("quick")));
        assertThat(all).isNotDone();
        slow.complete("slow");
        assertThat(all).isCompletedWithValue(List.of("slow", "quick"));
    }

    @Test
    void aChunkWaitsForTheOneBefore() {
        CompletableFuture<List<Integer>> results = fiveInPairs();
        assertThat(chunks).containsExactly(List.of(1, 2));
        first.complete(List.of(10, 20));
        assertThat(chunks).containsExactly(List.of(1, 2), List.of(3, 4), List.of(5));
        assertThat(results).isCompletedWithValue(List.of(10, 20, 3, 4, 5));
    }

    @Test
    void aFailedChunkEndsTheWork() {
        first.completeExceptionally(new IllegalStateException("down"));
        assertThat(fiveInPairs()).isCompletedExceptionally();
        assertThat(chunks).hasSize(1);
    }

    @Test
    void anEmptyChunkIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Batches.inChunks(List.of(1), 0, CompletableFuture::completedFuture)
                        .join());
    }
}
