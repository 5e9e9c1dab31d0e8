package dev.holdfast.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.SingleFlight;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class SingleFlightTest extends TwoClientTest {
    private final AtomicReference<String> cache = new AtomicReference<>();
    private final List<CompletableFuture<String>> loads = new ArrayList<>();

    private Optional<String> look() {
        return Optional.ofNullable(cache.get());
    }

    private CompletableFuture<String> get(LockClient node) {
        CompletableFuture<String> result = node.singleFlight("x")
                .getAsync(MINUTE, () -> completedFuture(look()), hold -> {
                    CompletableFuture<String> load = new CompletableFuture<>();
                    loads.add(load);
                    return load.thenApply(value -> cache.updateAndGet(old -> value));
                });
        world.runFor(20 * MS);
        return result;
    }

    @Test
    void callersThatMissTogetherLoadOnce() {
        List<CompletableFuture<String>> calls = List.of(get(client), get(rival), get(client));
        loads.get(0).complete("value");
        assertThat(calls.stream().map(world::finish)).containsOnly("value");
        assertThat(loads).hasSize(1);
        machine.cutUntil = Long.MAX_VALUE;
        assertThat(get(client)).as("a hit needs no lock").isCompletedWithValue("value");
    }

    @Test
    void whenALoadFailsTheNextCallerTries() {
        CompletableFuture<String> first = get(client);
        CompletableFuture<String> second = get(rival);
        loads.get(0).completeExceptionally(new ArithmeticException());
        assertThat(failureOf(first)).isInstanceOf(ArithmeticException.class);
        world.runFor(20 * MS);
        loads.get(1).complete("value");
        assertThat(world.finish(second)).isEqualTo("value");
    }

    @Test
    void aCancelledCallerLeavesTheQueue() {
        take(rival.lock("x"));
        get(client).cancel(false);
        world.runFor(10 * MS);
        assertThat(stored("x")).hasSize(1);
    }

    @Test
    void aBlockingCallerLooksAgainUnderTheLock() throws InterruptedException {
        own(client.lock("x"));
        SingleFlight flight = client.singleFlight("x");
        Supplier<Optional<String>> filledMeanwhile = () -> Optional.ofNullable(cache.getAndSet("theirs"));
        assertThat(flight.get(MINUTE, this::look, hold -> "mine")).isEqualTo("mine");
        assertThat(flight.get(MINUTE, filledMeanwhile, hold -> "mine")).isEqualTo("theirs");
        assertThat(flight.get(MINUTE, this::look, hold -> "mine")).isEqualTo("theirs");
    }
}
