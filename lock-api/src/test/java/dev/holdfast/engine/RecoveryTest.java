package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.local.Caller;
import dev.holdfast.local.OpenHold;
import dev.holdfast.recipes.BaseLock;
import dev.holdfast.recipes.NameLock;
import dev.holdfast.runtime.Futures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A client whose engine loop runs out of memory loses its holds audibly, and goes on as a new client. */
class RecoveryTest extends TwoClientTest {
    private void runOutOfMemoryIn(Call call) {
        wire.errors.put(call, new OutOfMemoryError("on purpose"));
        while (!wire.errors.isEmpty()) {
            Futures.onDone(((BaseLock) client.lock("busywork")).start(0, Caller.withoutThread()), (hold, error) -> {
                if (error == null) {
                    hold.ifPresent(OpenHold::discard);
                }
            });
            world.runFor(100 * MS);
        }
        assertThat(log.thrown).singleElement().isInstanceOf(OutOfMemoryError.class);
        log.thrown.clear();
    }

    @ParameterizedTest
    @EnumSource(names = {"APPLY", "RENEW", "READ", "CLAIMS"})
    void holdsAreLostAndWaitersAreServedLater(Call call) {
        Hold hold = take(client.lock("x"));
        CompletableFuture<Void> told = new CompletableFuture<>();
        hold.onLost(() -> told.complete(null));
        CompletableFuture<Hold> behindItself = queue(client.lock("x"));
        Hold rivals = take(rival.lock("y"));
        CompletableFuture<Hold> behindRival = queue(client.lock("y"));

        runOutOfMemoryIn(call);
        assertThat(hold.isValid()).isFalse();
        world.finish(told);
        assertThat(failureOf(hold.closeAsync()))
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("connecting again");
        rivals.close();
        assertThat(world.finish(behindItself).token()).isGreaterThan(hold.token());
        assertThat(world.finish(behindRival).isValid()).isTrue();
        assertThat(wire.open).isEqualTo(1);
    }

    @Test
    void aWaitEndsOnTimeWhileTheClientCannotConnectAgain() {
        wire.opening = config -> {
            throw new LockUnavailableException("refused");
        };
        runOutOfMemoryIn(Call.APPLY);
        assertThat(client.status().getFirst().available()).isFalse();
        CompletableFuture<Hold> waiting = client.lock("x").acquireAsync(Duration.ofSeconds(2));
        assertThat(failureOf(waiting)).isInstanceOf(LockUnavailableException.class);
        wire.opening = config -> {};
        assertThat(take(client.lock("x")).isValid()).isTrue();
    }

    @Test
    void theFailedConnectionStaysOpenWhileLostWorkMayBeStopping() {
        take(client.lock("x"));
        runOutOfMemoryIn(Call.APPLY);
        world.runFor(1_500 * MS);
        assertThat(wire.count(Call.OPEN)).isEqualTo(1);
        assertThat(isFree(rival.lock("x"))).isFalse();
    }

    @Test
    void closingBeforeItHasConnectedAgainLeavesNothingOpen() {
        take(client.lock("x"));
        runOutOfMemoryIn(Call.APPLY);
        client.close();
        world.runFor(LEASE);
        assertThat(wire.open).isZero();
    }

    private static void runOutOfMemoryElsewhere() {
        assertThatThrownBy(() -> assertThat(new long[Integer.MAX_VALUE / 2]).isNull())
                .isInstanceOf(OutOfMemoryError.class);
    }

    @Test
    void aStoreThatIsSilentSinceTheHeapRanOutGetsANewConnection() {
        machine.cutUntil = world.now() + 2 * LEASE;
        runOutOfMemoryElsewhere();
        world.runFor(3 * LEASE);
        assertThat(log.thrown).singleElement().asString().contains("since the heap ran out");
        log.thrown.clear();
        assertThat(take(client.lock("x")).isValid()).isTrue();
        assertThat(wire.count(Call.OPEN)).isGreaterThan(1);
    }

    @Test
    void aFullHeapThatHarmedNothingCostsNoHold() {
        Hold hold = take(client.lock("x"));
        runOutOfMemoryElsewhere();
        world.runFor(3 * LEASE);
        assertThat(hold.isValid()).isTrue();
    }

    /** Runs a step in the loop that served this hold, and fails there. */
    private void failLoopOf(Hold hold, Runnable step) {
        ((OpenHold) hold).context().loop().submit(() -> {
            step.run();
            throw new OutOfMemoryError("on purpose");
        });
        world.runFor(10 * MS);
        assertThat(log.thrown).singleElement().isInstanceOf(OutOfMemoryError.class);
        log.thrown.clear();
    }

    @Test
    void aWaitThatIsCancelledAsTheLoopFailsCausesNoSecondFailure() {
        Hold hold = take(client.lock("x"));
        CompletableFuture<Hold> waiting = queue(client.lock("x"));
        failLoopOf(hold, () -> waiting.cancel(false));
        assertThat(take(client.lock("z")).isValid()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itStillWaitsForTheHoldsOfAReplacedStoreToEnd(boolean noticedBeforeTheFailure) {
        World.Machine holders = world.new Machine();
        Hold old = take(holders.builder("sim:a").build().lock("x"));
        rival.close();
        Hold own = take(client.lock("z"));
        own.close();
        holders.cutUntil = world.now() + 10 * LEASE;
        world.replace("a", 1L << 40);
        if (noticedBeforeTheFailure) {
            wire.listener.resync();
            world.runFor(20 * MS);
        }
        failLoopOf(own, () -> {});

        CompletableFuture<Hold> next = client.lock("x").acquireAsync(MINUTE);
        world.runFor(LEASE / 4);
        assertThat(old.isValid()).isTrue();
        assertThat(next).isNotDone();
        assertThat(client.status().getFirst().available()).isFalse();
        assertThat(world.finish(next).token()).isGreaterThan(old.token());
        assertThat(old.isValid()).isFalse();
    }

    @Test
    void itStillRefusesTokensBelowItsEarlierOnes() {
        rival.close();
        world.replace("a", 1L << 40);
        Hold high = take(client.lock("x"));
        high.close();
        failLoopOf(high, () -> world.replace("a", 0));

        assertThat(failureOf(client.lock("x").acquireAsync(Duration.ofSeconds(5))))
                .isInstanceOf(LockUnavailableException.class);
        assertThat(log.last).contains("raise-tokens");
        world.replace("a", 1L << 41);
        assertThat(take(client.lock("x")).token()).isGreaterThan(high.token());
    }

    @Test
    void aGrantForACallThatHasThrownIsFreed() {
        Caller caller = new Caller(Thread.currentThread(), true);
        Hold blocker = take(rival.lock("x"));
        var abandoned = ((BaseLock) client.lock("x")).start(LEASE, caller);
        caller.leave();
        blocker.close();
        world.finish(abandoned);
        assertThat(((NameLock) client.lock("x")).reenter()).isNull();
        world.runFor(200 * MS);
        assertThat(stored("x")).isEmpty();
    }
}
