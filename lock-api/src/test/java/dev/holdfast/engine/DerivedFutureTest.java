package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.runtime.Futures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A chain that is given up never runs its stages, so it must not be given a hold to close. */
class DerivedFutureTest extends SimulatedTest {
    private final LockClient client = builder("sim:a").build();
    private final LockClient rival = builder("sim:a").build();

    @ParameterizedTest
    @ValueSource(strings = {"timeout", "cancel", "default"})
    void endingAChainWithdrawsItsWait(String how) {
        Hold held = take(rival.lock("x"));
        CompletableFuture<String> chain = client.lock("x")
                .acquireAsync(MINUTE)
                .thenCompose(Hold::closeAsync)
                .thenApply(closed -> "ran");
        world.runFor(100 * MS);

        TimeoutException timeout = new TimeoutException();
        Object expected = switch (how) {
            case "timeout" -> chain.completeExceptionally(timeout) ? timeout : "";
            case "cancel" -> chain.cancel(false) ? "cancelled" : "";
            default -> chain.complete("fallback") ? "fallback" : "";
        };
        held.close();
        world.runFor(100 * MS);

        assertThat(chain.<Object>handle(
                        (value, error) -> chain.isCancelled() ? "cancelled" : error == null ? value : error))
                .isCompletedWithValue(expected);
        assertThat(world.finish(rival.lock("x").tryAcquireAsync(Duration.ZERO))).isPresent();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theRarerWaysOfEndingTheFutureWithdrawItsWaitToo(boolean obtrude) {
        take(rival.lock("x"));
        CompletableFuture<Hold> waiting = queue(client.lock("x"));
        if (obtrude) {
            waiting.obtrudeException(new TimeoutException());
        } else {
            assertThat(waiting.completeAsync(() -> null, Runnable::run)).isCompleted();
        }
        world.runFor(100 * MS);
        assertThat(stored("x")).hasSize(1);
    }

    @Test
    void aGrantThatComesWhileAChainIsEndingIsReleased() {
        Hold held = take(rival.lock("x"));
        CompletableFuture<Void> chain = queue(client.lock("x")).thenCompose(Hold::closeAsync);
        Futures.after(chain, () -> {
            held.close();
            world.runFor(100 * MS);
        });

        assertThat(chain.cancel(false)).isTrue();
        world.runFor(100 * MS);
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aFutureThatHasItsHoldSaysThatItCannotBeEnded() {
        CompletableFuture<Hold> acquired = client.lock("x").acquireAsync(MINUTE);
        Hold hold = world.finish(acquired);

        assertThat(acquired.cancel(false)).isFalse();
        assertThat(acquired.complete(null)).isFalse();
        assertThat(acquired.completeExceptionally(new TimeoutException())).isFalse();
        assertThat(hold.isValid()).isTrue();
    }

    @Test
    void endingAChainAfterTheGrantLeavesTheHoldToItsStage() {
        CompletableFuture<Hold> acquired = client.lock("x").acquireAsync(MINUTE);
        CompletableFuture<String> chain = acquired.thenCompose(hold -> new CompletableFuture<>());
        Hold hold = world.finish(acquired);

        assertThat(chain.cancel(false)).isTrue();
        world.runFor(LEASE);
        assertThat(hold.isValid()).isTrue();
    }
}
