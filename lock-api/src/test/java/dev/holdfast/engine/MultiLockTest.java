package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.local.Caller;
import dev.holdfast.local.OpenHold;
import dev.holdfast.recipes.BaseLock;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Request.Action;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MultiLockTest extends TwoClientTest {
    private final DistributedLock all = client.lockAll(List.of("c", "a", "b", "a"));

    private List<String> held() {
        return Stream.of("a", "b", "c").filter(name -> !stored(name).isEmpty()).toList();
    }

    @Test
    void itTakesEveryNameInOrderAndFreesThemAll() {
        Hold hold = take(all);
        assertThat(hold.name()).isEqualTo("a");
        assertThat(hold.token()).isEqualTo(stored("a").get(0).token());
        assertThat(hold.tokens().keySet()).containsExactly("a", "b", "c");
        assertThat(List.copyOf(hold.tokens().values())).isSorted();
        assertThat(hold.isValid()).isTrue();
        hold.close();
        assertThat(held()).isEmpty();
    }

    @Test
    void busyIsReportedOnTimeWithNothingKept() {
        take(rival.lock("c"));
        assertThat(isFree(all)).isFalse();
        assertThat(wire.sent(Action.TRY)).hasSize(3);
        assertThat(held()).containsExactly("c");
        Hold first = take(rival.lock("a"));
        world.after(300 * MS, () -> ((OpenHold) first).discard());
        assertThat(timeOf(() -> assertThat(world.finish(all.tryAcquireAsync(Duration.ofMillis(500))))
                        .isEmpty()))
                .isBetween(500 * MS, 520 * MS);
        assertThat(held()).containsExactly("c");
    }

    @Test
    void aZeroWaitHasTimeForEveryName() {
        wire.lateReplies.put(Call.APPLY, 200 * MS);
        assertThat(isFree(all)).isTrue();
    }

    @Test
    void aWaitTooShortForEveryNameEndsOnTimeAndIsNotBusy() {
        wire.lateReplies.put(Call.APPLY, 70 * MS);
        long start = world.now();
        assertThat(failureOf(all.acquireAsync(Duration.ofMillis(10))))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("2 of 3");
        assertThat(world.now() - start).isLessThan(260 * MS);
        world.runFor(200 * MS);
        assertThat(held()).isEmpty();
    }

    @Test
    void aSilentStoreDoesNotHoldUpTheAnswer() {
        take(rival.lock("c"));
        world.after(100 * MS, () -> machine.cutUntil = Long.MAX_VALUE);
        assertThat(timeOf(() -> assertThat(failureOf(all.acquireAsync(Duration.ofSeconds(2))))
                        .isInstanceOf(LockUnavailableException.class)))
                .isLessThan(2_210 * MS);
    }

    @Test
    void cancellingFreesWhatWasTakenAndWithdrawsTheRest() {
        take(rival.lock("c"));
        queue(all).cancel(false);
        world.runFor(10 * MS);
        assertThat(held()).containsExactly("c");
        assertThat(stored("c")).hasSize(1);
    }

    @Test
    void aNameThatIsLostDuringTheWaitIsTakenAgain() {
        Hold blocker = take(rival.lock("c"));
        CompletableFuture<Hold> waiting = queue(all);
        long lost = stored("a").get(0).token();
        rival.forceRelease("a", lost);
        blocker.close();
        Hold hold = world.finish(waiting);
        assertThat(hold.isValid()).isTrue();
        assertThat(hold.token()).isGreaterThan(lost);
    }

    @Test
    void aZeroWaitThatLosesANameFailsAndKeepsNone() {
        wire.lateReplies.put(Call.APPLY, 20 * MS);
        world.after(50 * MS, () -> wire.listener.gone(claimId("a", 0)));
        assertThat(failureOf(all.acquireAsync(Duration.ZERO))).isInstanceOf(LockUnavailableException.class);
        world.runFor(50 * MS);
        assertThat(held()).isEmpty();
    }

    @Test
    void losingOneNameLosesTheHoldAndTellsItOnce() {
        Hold hold = take(all);
        AtomicInteger told = new AtomicInteger();
        hold.onLost(told::incrementAndGet);
        rival.forceRelease("b", hold.tokens().get("b"));
        assertThat(told).hasValue(1);
        assertThat(hold.isValid()).isFalse();
        assertThatThrownBy(hold::ensureValid).isInstanceOf(LockLostException.class);
        rival.forceRelease("c", hold.tokens().get("c"));
        assertThat(told).hasValue(1);
        machine.cutUntil = Long.MAX_VALUE;
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Test
    void itReEntersANameThatItsThreadHasAndLeavesThatHeld() {
        Hold outer = own(client.lock("b"));
        Hold hold = own(all);
        assertThat(hold.tokens()).containsEntry("b", outer.token());
        assertThat(hold.name()).isEqualTo("a");
        hold.close();
        assertThat(held()).containsExactly("b");
        assertThat(isFree(all)).as("an asynchronous acquire").isFalse();
        outer.close();
        assertThat(held()).isEmpty();
    }

    @Test
    void losingAReEnteredNameEndsTheWait() {
        Hold outer = own(client.lock("a"));
        Hold blocker = take(rival.lock("c"));
        CompletableFuture<?> waiting = ((BaseLock) all).start(5 * LEASE, new Caller(Thread.currentThread(), false));
        rival.forceRelease("a", outer.token());
        blocker.close();
        assertThat(timeOf(() -> assertThat(failureOf(waiting)).isInstanceOf(LockUnavailableException.class)))
                .isLessThan(50 * MS);
        world.runFor(10 * MS);
        assertThat(held()).isEmpty();
    }

    @Test
    void anUpgradeOfOneNameLeavesTheOthersAsTheyWere() {
        Hold outer = own(client.lock("a"));
        own(client.readWriteLock("c").read());
        assertThatThrownBy(() -> own(all)).isInstanceOf(IllegalStateException.class);
        outer.close();
        assertThat(held()).containsExactly("c");
    }

    @Test
    void aRefusalHalfWayFreesWhatWasTaken() {
        LockClient small = builder("sim:a?max-locks=2").build();
        assertThat(failureOf(small.lockAll(List.of("a", "b", "c")).acquireAsync(MINUTE)))
                .isInstanceOf(LockConfigException.class);
        assertThat(held()).isEmpty();
    }

    @Test
    void maxHoldAppliesToEveryName() {
        take(all.maxHold(Duration.ofMillis(50)));
        world.runFor(200 * MS);
        assertThat(held()).isEmpty();
    }

    @Test
    void aNameThatIsGrantedAsTheWaitIsCancelledIsFreedWithTheOthers() {
        OpenHold blocker = (OpenHold) take(client.lock("b"));
        CompletableFuture<?> waiting = ((BaseLock) all).start(LEASE, Caller.withoutThread());
        world.runFor(5 * MS);
        Futures.after(waiting, blocker::discard);
        waiting.cancel(false);
        world.runFor(10 * MS);
        assertThat(held()).isEmpty();
    }
}
