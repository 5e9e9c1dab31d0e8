package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockEvent;
import dev.holdfast.LockInfo;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Request.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WaitingTest extends TwoClientTest {
    private Throwable failureOf(DistributedLock lock, long millis) {
        long start = world.now();
        Throwable failure = catchThrowable(() -> world.finish(lock.acquireAsync(Duration.ofMillis(millis))));
        assertThat(world.now() - start).isBetween(millis * MS, (millis + 110) * MS);
        return failure;
    }

    @Test
    void aRivalIsBusyAndAnOutageIsNot() {
        take(rival.lock("x"));
        assertThat(failureOf(client.lock("x"), 2_000)).isInstanceOf(LockTimeoutException.class);
        assertThat(rival.inspect("x").orElseThrow().waiters()).isEmpty();
        world.after(100 * MS, () -> machine.cutUntil = Long.MAX_VALUE);
        assertThat(failureOf(client.lock("x"), 2_000)).isInstanceOf(LockUnavailableException.class);
        assertThat(failureOf(client.lock("free"), 200)).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    void oneShardsOutageIsNotBusyWhileTheOthersWork() {
        take(rival.lock("y"));
        world.after(100 * MS, () -> machine.shardIsDown = true);
        world.after(1_990 * MS, () -> tokenOf(client.lock("x")));
        assertThat(failureOf(client.lock("y"), 2_000)).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    void failedReleasesDoNotPileUpForEver() {
        machine.shardIsDown = true;
        for (int i = 0; i < 20_000; i++) {
            DistributedLock lock = client.lock("y" + i);
            world.after(i * MS / 4, () -> Futures.after(lock.tryAcquireAsync(Duration.ZERO), () -> {}));
        }
        world.runFor(6_000 * MS);
        int before = machine.batches;
        world.runFor(100 * MS);
        assertThat(machine.batches - before).as("batches of retries in a tick").isBetween(4, 8);
        machine.shardIsDown = false;
        assertThat(take(client.lock("y")).isValid()).isTrue();
    }

    @Test
    void aWaitShorterThanARoundTripStillGetsAnAnswer() {
        take(rival.lock("x"));
        assertThat(world.finish(client.lock("x").tryAcquireAsync(Duration.ofNanos(1))))
                .isEmpty();
        assertThat(world.finish(client.lock("y").tryAcquireAsync(Duration.ofNanos(1))))
                .isPresent();
        assertThat(world.now()).isLessThan(70 * MS);
    }

    @Test
    void aTimedWaitRidesOutAnOutage() {
        machine.cutUntil = world.now() + 2 * LEASE;
        assertThat(take(client.lock("x")).isValid()).isTrue();
    }

    @Test
    void aLostWakeUpCostsHalfASecondAtMost() {
        machine.deaf = true;
        Hold hold = take(rival.lock("x"));
        world.after(3_000 * MS, hold::close);
        take(client.lock("x"));
        assertThat(world.now()).isBetween(3_000 * MS, 3_700 * MS);
    }

    @Test
    void claimsThatArriveTogetherShareABatch() {
        int before = machine.batches;
        List<CompletableFuture<Hold>> holds = IntStream.range(0, 200)
                .mapToObj(i -> client.lock("n" + i).acquireAsync(MINUTE))
                .toList();
        holds.forEach(world::finish);
        assertThat(machine.batches - before).isEqualTo(2);
    }

    @Test
    void aGrantPassesWithoutIoForOneTurnAndThenAnotherClientGetsIt() {
        Hold first = take(client.lock("x"));
        List<Long> tokens = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            Futures.onDone(client.lock("x").acquireAsync(MINUTE), (hold, error) -> {
                tokens.add(hold.token());
                Futures.after(hold.closeAsync(), () -> {});
            });
        }
        CompletableFuture<Hold> other = rival.lock("x").acquireAsync(MINUTE);
        world.runFor(2 * MS);
        int before = machine.batches;
        first.close();
        world.finish(other);
        assertThat(machine.batches - before).isOne();
        assertThat(tokens).hasSizeBetween(200, 255).isSorted().doesNotHaveDuplicates();
        assertThat(other.join().token()).isGreaterThan(tokens.get(tokens.size() - 1));
    }

    @Test
    void inspectShowsTheHolderThatAGrantPassedTo() {
        Hold first = take(client.lock("x").label("first"));
        CompletableFuture<Hold> second = client.lock("x").label("second & last").acquireAsync(MINUTE);
        first.close();
        world.runFor(200 * MS);
        LockInfo.Claimant holder = rival.inspect("x").orElseThrow().holders().get(0);
        assertThat(holder.label()).isEqualTo("second & last");
        assertThat(holder.token()).isEqualTo(second.join().token()).isEqualTo(first.token() + 1);
        assertThat(rival.forceRelease("x", first.token())).isTrue();
    }

    @Test
    void aNewReaderDoesNotPassAWaitingWriter() {
        Hold reading = take(client.readWriteLock("x").read());
        CompletableFuture<Hold> writer = rival.lock("x").acquireAsync(MINUTE);
        world.runFor(10 * MS);
        CompletableFuture<Hold> reader = client.readWriteLock("x").read().acquireAsync(MINUTE);
        reading.close();
        Hold writing = world.finish(writer);
        assertThat(reader).isNotDone();
        writing.close();
        assertThat(world.finish(reader).token()).isGreaterThan(writing.token());
    }

    @Test
    void oneReleaseCostsTheSameHoweverManyWait() {
        Hold hold = take(rival.lock("x"));
        List<CompletableFuture<Hold>> waits = Stream.generate(
                        () -> client.fairLock("x").acquireAsync(MINUTE))
                .limit(1_000)
                .toList();
        world.runFor(5_000 * MS);
        int before = machine.batches;
        hold.close();
        world.runFor(50 * MS);
        assertThat(waits).filteredOn(CompletableFuture::isDone).containsExactly(waits.get(0));
        assertThat(machine.batches - before).isLessThanOrEqualTo(2);
    }

    @Test
    void aMultiLockSpansStoresAndOneStoresOutageSparesTheOther() {
        LockClient both = builder("sim:a")
                .set("holdfast.use.pay.names", "pay:*")
                .set("holdfast.use.pay.url", "sim:b")
                .build();
        LockClient onB = builder("sim:b").build();
        DistributedLock all = both.lockAll(List.of("pay:1", "account"));
        Hold blocker = take(onB.lock("pay:1"));
        assertThat(failureOf(all, 500)).isInstanceOf(LockTimeoutException.class);
        assertThat(rival.inspect("account")).isEmpty();
        blocker.close();

        Hold hold = take(all);
        assertThat(rival.inspect("account").orElseThrow().holders().get(0).token())
                .isEqualTo(hold.tokens().get("account"));
        assertThat(onB.inspect("pay:1").orElseThrow().holders().get(0).token())
                .isEqualTo(hold.tokens().get("pay:1"));
        Hold other = take(both.lock("stock"));
        world.switchedOff.add("b");
        world.runFor(LEASE);
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class).hasMessageContaining("pay:1");
        assertThat(other.isValid()).isTrue();
        assertThat(take(rival.lock("account")).isValid()).isTrue();
    }

    @Test
    void aCallPastTheLimitIsRefusedAtOnce() {
        LockClient small = builder("sim:a?max-locks=2").build();
        take(small.lock("a"));
        Hold second = take(small.lock("b"));
        assertThatThrownBy(() -> take(small.lock("c"))).hasMessageContaining("holdfast.max-locks");
        second.close();
        assertThat(take(small.lock("c")).isValid()).isTrue();
    }

    @Test
    void listenersHearOfEachOutcomeInOrderEvenBesideOneThatThrows() {
        List<LockEvent.Type> heard = new ArrayList<>();
        client.addListener(event -> {
            throw new IllegalStateException("broken");
        });
        client.addListener(event -> heard.add(event.type()));
        tokenOf(client.lock("x"));
        take(client.lock("x").maxHold(Duration.ofSeconds(1)));
        assertThat(world.finish(client.lock("x").tryAcquireAsync(Duration.ZERO)))
                .isEmpty();
        world.runFor(2_000 * MS);
        assertThat(heard).hasToString("[ACQUIRED, RELEASED, ACQUIRED, BUSY, LOST]");
    }

    @Test
    void waitersCountTowardsTheLimit() {
        LockClient small = builder("sim:a?max-locks=2").build();
        take(small.lock("a"));
        addWaiter(small.lock("a"));
        assertThatThrownBy(() -> take(small.lock("b"))).hasMessageContaining("has 2 holds and waiters");
    }

    @Test
    void aWaitingClaimIsCheckedTenTimesAShortLeaseEvenBesideItsClientsOwnHold() {
        World.Machine other = world.new Machine();
        DistributedLock two = other.builder("sim:a?lease=1s").build().semaphore("s", 2);
        take(two);
        take(rival.semaphore("s", 2));
        addWaiter(two);
        world.runFor(2_000 * MS);
        assertThat(other.wire("a").sent(Action.CHECK)).hasSizeBetween(18, 21);
    }
}
