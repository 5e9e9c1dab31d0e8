package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.HoldFuture;
import dev.holdfast.spi.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A grant that comes after a get has given up. */
class PickupTest extends SimulatedTest {
    private final LockClient client = builder("sim:a").build();
    private final LockClient rival = builder("sim:a").build();

    @ParameterizedTest
    @ValueSource(strings = {"timeout", "interrupt", "interrupt of a timed get", "optional", "several names"})
    void isReleasedIfNobodyComesForIt(String how) {
        Hold held = take(rival.lock("x"));
        CompletableFuture<?> left = switch (how) {
            case "optional" -> client.lock("x").tryAcquireAsync(MINUTE);
            case "several names" -> client.lockAll(List.of("w", "x")).acquireAsync(MINUTE);
            default -> client.lock("x").acquireAsync(MINUTE);
        };
        world.runFor(100 * MS);
        if (how.startsWith("interrupt")) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(how.equals("interrupt") ? left::get : () -> left.get(LEASE, NANOSECONDS))
                    .isInstanceOf(InterruptedException.class);
        } else {
            giveUpOn(left);
        }
        held.close();

        world.runFor(LEASE - 500 * MS);
        assertThat(stored("x")).hasSize(1);
        world.runFor(1000 * MS);
        assertThat(stored("x")).isEmpty();
        assertThat(stored("w")).isEmpty();
        assertThat(failureOf(left)).isInstanceOf(LockLostException.class).hasMessageContaining("had given up");
    }

    @ParameterizedTest
    @ValueSource(strings = {"get", "timed get", "join", "getNow", "isDone", "stage", "allOf", "minimal", "thenCompose"})
    void goesToACallerThatComesBack(String how) throws Exception {
        CompletableFuture<Hold> left = grantedAfterGivingUp();
        world.runFor(LEASE - 500 * MS);
        List<Object> seen = new ArrayList<>();
        Object answer = switch (how) {
            case "get" -> seen.add(left.get());
            case "timed get" -> seen.add(left.get(0, NANOSECONDS));
            case "join" -> seen.add(left.join());
            case "getNow" -> seen.add(left.getNow(null));
            case "isDone" -> left.isDone() && seen.add(true);
            case "stage" -> left.thenApply(seen::add).getNow(false);
            case "allOf" -> world.finish(CompletableFuture.allOf(left).thenApply(done -> seen.add(true)));
            case "minimal" ->
                left.minimalCompletionStage()
                        .thenApply(seen::add)
                        .toCompletableFuture()
                        .getNow(false);
            default ->
                CompletableFuture.completedFuture(0)
                        .thenCompose(zero -> left)
                        .thenApply(seen::add)
                        .getNow(false);
        };
        assertThat(answer).isEqualTo(true);
        assertThat(seen).singleElement().isNotNull();

        world.runFor(3 * LEASE);
        assertThat(left.join().isValid()).isTrue();
    }

    @Test
    void goesToAStageAtOnce() {
        Hold held = take(rival.lock("x"));
        CompletableFuture<Hold> left = queue(client.lock("x"));
        List<Hold> seen = new ArrayList<>();
        CompletableFuture<Void> stage = left.thenAccept(seen::add);
        giveUpOn(left);
        giveUpOn(stage);
        held.close();
        world.runFor(20 * MS);
        assertThat(seen).hasSize(1);

        world.runFor(3 * LEASE);
        assertThat(seen.get(0).isValid()).isTrue();
    }

    @Test
    void isNeverTakenFromCodeThatHasSeenIt() {
        CompletableFuture<Hold> acquired = client.lock("x").acquireAsync(MINUTE);
        Hold hold = world.finish(acquired);
        CompletableFuture<Hold> derived = acquired.thenCompose(same -> new CompletableFuture<>());
        CompletableFuture<Void> stage = derived.thenRun(() -> {});
        giveUpOn(derived);
        derived.complete(hold);
        assertThat(stage).isCompleted();
        world.runFor(3 * LEASE);
        assertThat(hold.isValid()).isTrue();
    }

    @Test
    void isNeverTakenFromAFutureThatNoGetGaveUpOn() {
        CompletableFuture<Hold> unread = client.lock("x").acquireAsync(MINUTE);
        world.runFor(3 * LEASE);
        assertThat(unread.join().isValid()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void isReleasedAtOnceWhenTheFutureIsEnded(boolean cancel) {
        CompletableFuture<Hold> left = grantedAfterGivingUp();
        world.runFor(30 * MS); // between two of the checks for a caller
        assertThat(cancel ? left.cancel(false) : left.complete(null)).isTrue();
        world.runFor(20 * MS);
        assertThat(stored("x")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void isReleasedWhenAStageThatRacedItIsEnded(boolean decorated) {
        Hold held = take(rival.lock("x"));
        CompletableFuture<Hold> source = queue(client.lock("x"));
        CompletableFuture<Hold> left = decorated ? decorate(source) : source;
        giveUpOn(left);
        // The JDK makes a stage's future first, and attaches it afterwards.
        CompletableFuture<Void> stage = left.newIncompleteFuture();
        held.close();
        world.runFor(100 * MS);
        assertThat(stored("x")).hasSize(1);

        stage.cancel(false);
        world.runFor(20 * MS);
        assertThat(stored("x")).isEmpty();
        assertThat(left).isCancelled();
    }

    @Test
    void staysWithItsStageWhenAnotherIsEnded() {
        CompletableFuture<Hold> left = decorate(client.lock("x").acquireAsync(MINUTE));
        CompletableFuture<Void> working = left.thenCompose(hold -> new CompletableFuture<>());
        Hold hold = world.finish(left);
        working.cancel(false);
        world.runFor(3 * LEASE);
        assertThat(hold.isValid()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void runsNoStageOnTheThreadThatEndsAnother(boolean decorated) {
        CompletableFuture<Hold> source = client.lock("x").acquireAsync(MINUTE);
        CompletableFuture<Hold> left = decorated ? decorate(source) : source;
        CompletableFuture<Hold> other = left.copy();
        List<String> steps = new ArrayList<>();
        Runnable stage = () -> {
            steps.add("start");
            other.cancel(false);
            steps.add("end");
        };
        CompletableFuture<Void> first = left.thenRun(stage);
        world.finish(CompletableFuture.allOf(first, left.thenRun(stage)));
        assertThat(steps).containsExactly("start", "end", "start", "end");
    }

    @Test
    void isKeptBehindADecoratorThatCompletesItsFutureByHand() {
        Hold held = take(rival.lock("x"));
        CompletableFuture<Hold> source = queue(client.lock("x"));
        CompletableFuture<Hold> inner = source.newIncompleteFuture();
        Futures.onDone(source, (hold, error) -> inner.complete(hold));
        CompletableFuture<Hold> left = decorate(inner);
        giveUpOn(left);
        held.close();
        world.runFor(100 * MS);
        assertThat(left.join().isValid()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void isHandedOverOnlyToAFutureThatHasNotEnded(boolean givenUp, boolean granted) {
        Hold other = take(rival.lock("y"));
        CompletableFuture<Hold> source = client.lock(granted ? "x" : "y").acquireAsync(MINUTE);
        HoldFuture<Hold> open = (HoldFuture<Hold>) source.<Hold>newIncompleteFuture();
        HoldFuture<Hold> ended = (HoldFuture<Hold>) source.<Hold>newIncompleteFuture();
        if (givenUp) {
            giveUpOn(open);
            giveUpOn(ended);
        }
        Hold hold = granted ? world.finish(source) : other;
        ended.obtrudeException(new TimeoutException());

        assertThat(ended.handOver(hold)).isFalse();
        assertThat(open.handOver(hold)).isTrue();
        assertThat(open.join()).isSameAs(hold);
    }

    @Test
    void isNotHandedOutOnceLost() {
        CompletableFuture<Hold> left = grantedAfterGivingUp();
        delete("a", Name.of("x"));
        world.runFor(LEASE / 2);
        assertThat(failureOf(left)).isInstanceOf(LockLostException.class);
    }

    @Test
    void failsItsFutureWhenTheClientCloses() {
        CompletableFuture<Hold> left = grantedAfterGivingUp();
        client.close();
        assertThat(failureOf(CompletableFuture.allOf(left))).isInstanceOf(LockLostException.class);
    }

    @Test
    void endsEitherWithItsCallerOrFree() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            CompletableFuture<Hold> left = grantedAfterGivingUp();
            world.runFor(LEASE + random.nextLong(-300 * MS, 100 * MS));
            CompletableFuture<Boolean> got = (random.nextBoolean() ? left : CompletableFuture.allOf(left))
                    .handle((hold, error) -> error == null);
            world.runFor(LEASE);
            if (got.join()) {
                assertThat(left.join().isValid()).as("seed %d", seed).isTrue();
                left.join().close();
            }
            assertThat(stored("x")).as("seed %d", seed).isEmpty();
        }
    }

    private CompletableFuture<Hold> grantedAfterGivingUp() {
        Hold held = take(rival.lock("x"));
        CompletableFuture<Hold> left = queue(client.lock("x"));
        giveUpOn(left);
        held.close();
        world.runFor(100 * MS);
        assertThat(stored("x")).hasSize(1);
        return left;
    }

    private static CompletableFuture<Hold> decorate(CompletableFuture<Hold> source) {
        HoldFuture<Hold> result = (HoldFuture<Hold>) source.<Hold>newIncompleteFuture();
        Futures.after(result, () -> source.cancel(false));
        Futures.onDone(source, (hold, error) -> result.handOver(hold));
        return result;
    }

    private static void giveUpOn(CompletableFuture<?> future) {
        assertThatThrownBy(() -> future.get(1, NANOSECONDS)).isInstanceOf(TimeoutException.class);
    }
}
