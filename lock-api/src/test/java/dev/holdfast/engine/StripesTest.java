package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.StripedLock;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.local.OpenHold;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StripesTest extends TwoClientTest {
    private final StripedLock stock = client.striped("s", 8);

    private List<Hold> takeAll(int stripes) {
        StripedLock theirs = rival.striped("s", stripes);
        return IntStream.range(0, stripes).mapToObj(i -> theirs.stripe(i).acquireAsync(MINUTE)).toList().stream()
                .map(world::finish)
                .toList();
    }

    private long claims() {
        return IntStream.range(0, 8).map(i -> stored("s#" + i).size()).sum();
    }

    @Test
    void aKeysStripeIsItsCrc32() {
        StripedLock many = client.striped("s", 1_000);
        // The check value of CRC-32, which has its top bit set: 0xCBF43926.
        assertThat(many.indexOf("123456789")).isEqualTo(3_421_780_262L % 1_000);
        Hold hold = take(many.forKey("123456789"));
        assertThat(hold.name()).isEqualTo("s#262");
        assertThat(many.indexOf(hold)).isEqualTo(262);
    }

    @Test
    void whatIsNoStripeIsRefused() {
        Hold other = take(client.lock("t#1"));
        Hold beyond = take(client.lock("s#8"));
        Stream.<Runnable>of(
                        () -> stock.stripe(-1),
                        () -> stock.stripe(8),
                        () -> stock.indexOf(other),
                        () -> stock.indexOf(beyond),
                        () -> stock.anyOf(List.of()),
                        () -> stock.anyOf(List.of(1, 8)),
                        () -> client.striped("s".repeat(510), 11))
                .forEach(mistake -> assertThatIllegalArgumentException().isThrownBy(mistake::run));
    }

    @Test
    void anyFindsTheOneFreeStripeHoweverShortItsWait() {
        List<Hold> taken = takeAll(8);
        for (int free = 0; free < 8; free++) {
            taken.get(free).close();
            for (Duration wait : List.of(Duration.ZERO, Duration.ofNanos(1), MINUTE)) {
                try (Hold hold = world.finish(stock.any().acquireAsync(wait))) {
                    assertThat(stock.indexOf(hold)).isEqualTo(free);
                }
            }
            take(rival.lock("s#" + free));
        }
    }

    @Test
    void anAttemptTriesEachStripeOnce() {
        takeAll(8);
        assertThat(isFree(stock.any())).isFalse();
        assertThat(wire.requests)
                .filteredOn(request -> !request.claim().name().isReserved())
                .hasSize(8);
    }

    @Test
    void anyOfKeepsToItsStripes() {
        DistributedLock some = stock.anyOf(List.of(5, 2, 5));
        assertThat(Stream.of(take(some), take(some)).map(stock::indexOf)).containsExactlyInAnyOrder(2, 5);
        assertThat(isFree(some)).isFalse();
    }

    @Test
    void aWaitKeepsOneStripeAndWithdrawsFromTheRest() {
        List<Hold> taken = takeAll(8);
        CompletableFuture<Hold> waiting = queue(stock.any());
        assertThat(claims()).isEqualTo(16);
        Stream.of(3, 4).forEach(i -> ((OpenHold) taken.get(i)).discard());
        assertThat(stock.indexOf(world.finish(waiting))).isIn(3, 4);
        world.runFor(10 * MS);
        assertThat(claims()).isEqualTo(7);
    }

    @Test
    void aWaitComesRoundToEveryOneOfManyStripes() {
        List<Hold> taken = takeAll(130);
        for (int free : new int[] {0, 64, 129}) {
            CompletableFuture<Hold> waiting = client.striped("s", 130).any().acquireAsync(MINUTE);
            world.runFor(100 * MS);
            taken.get(free).close();
            assertThat(timeOf(() -> world.finish(waiting))).isLessThan(800 * MS);
            assertThat(waiting.join().name()).isEqualTo("s#" + free);
        }
    }

    @Test
    void aWaitEndsOnTimeAndLeavesNoClaim() {
        takeAll(8);
        assertThat(timeOf(() -> assertThat(failureOf(stock.any().acquireAsync(Duration.ofMillis(500))))
                        .isInstanceOf(LockTimeoutException.class)))
                .isBetween(500 * MS, 520 * MS);
        assertThat(claims()).isEqualTo(8);
    }

    @Test
    void anOutageIsNotBusyAndATimedWaitRidesItOut() {
        wire.fail(Call.APPLY);
        assertThat(failureOf(stock.any().acquireAsync(Duration.ZERO))).isInstanceOf(LockUnavailableException.class);
        assertThat(failureOf(stock.any().acquireAsync(Duration.ofMillis(200))))
                .isInstanceOf(LockUnavailableException.class);
        CompletableFuture<Hold> waiting = queue(stock.any());
        wire.failing.clear();
        assertThat(world.finish(waiting).isValid()).isTrue();
    }

    @Test
    void aSilentStoreDoesNotStretchTheWait() {
        machine.cutUntil = Long.MAX_VALUE;
        assertThat(timeOf(() -> assertThat(failureOf(stock.any().acquireAsync(Duration.ofSeconds(1))))
                        .isInstanceOf(LockUnavailableException.class)))
                .isBetween(1_000 * MS, 1_310 * MS);
    }

    @Test
    void aRefusalEndsTheWaitAtOnce() {
        wire.instead =
                request -> request.action() == Action.TRY ? new Outcome.Failed(new LockConfigException("no")) : null;
        assertThat(failureOf(stock.any().acquireAsync(MINUTE))).isInstanceOf(LockConfigException.class);
        DistributedLock any = stock.any();
        client.close();
        assertThat(failureOf(any.acquireAsync(MINUTE))).isInstanceOf(IllegalStateException.class);
        assertThat(world.now()).isLessThan(100 * MS);
    }

    @Test
    void maxHoldAppliesToTheStripeThatWasTaken() {
        take(stock.any().maxHold(Duration.ofMillis(50)));
        world.runFor(200 * MS);
        assertThat(claims()).isZero();
    }

    @Test
    void anAttemptHasTimeForEveryStripe() {
        takeAll(7);
        wire.lateReplies.put(Call.APPLY, 400 * MS);
        assertThat(isFree(stock.any())).isTrue();
    }

    @Test
    void stripesThatAreGrantedTogetherAreFreedButForOne() {
        takeAll(12);
        for (int i = 0; i < 16; i++) {
            Hold hold = take(client.striped("s", 16).any());
            world.runFor(10 * MS);
            assertThat(client.status().get(0).holders()).isOne();
            hold.close();
        }
    }
}
