package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.local.OpenHold;
import dev.holdfast.spi.Request.Action;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A wait that ends with no hold is busy only if a rival was confirmed during it. */
class BusyOrUnavailableTest extends TwoClientTest {
    private final DistributedLock lock = client.lock("x");
    private final DistributedLock read = client.readWriteLock("x").read();

    private void slowDown() {
        wire.lateReplies.put(Call.APPLY, 400 * MS);
    }

    private void assertBusy(DistributedLock wanted, long millis) {
        assertThat(failureOf(wanted.acquireAsync(Duration.ofMillis(millis)))).isInstanceOf(LockTimeoutException.class);
    }

    private void assertUnavailableOnTime(DistributedLock wanted) {
        long start = world.now();
        assertThat(failureOf(wanted.acquireAsync(Duration.ofMillis(50)))).isInstanceOf(LockUnavailableException.class);
        assertThat(world.now() - start).isBetween(150 * MS, 151 * MS);
    }

    @Test
    void aSlowStoreThatHasNamedNoRivalIsUnavailable() {
        slowDown();
        assertUnavailableOnTime(lock);
    }

    @Test
    void aRivalFromBeforeTheWaitDoesNotCount() {
        Hold writing = take(rival.lock("x"));
        CompletableFuture<Hold> reading = queue(read);
        writing.close();
        world.finish(reading);
        world.runFor(1_000 * MS);
        slowDown();
        assertUnavailableOnTime(read);
    }

    @Test
    void aFellowReaderThatLeavesDuringTheWaitWasNoRival() {
        OpenHold reading = (OpenHold) take(read);
        slowDown();
        world.after(10 * MS, reading::discard);
        assertUnavailableOnTime(read);
    }

    @Test
    void aLocalHolderThatLeavesTooLateWasARival() {
        for (List<DistributedLock> pair : List.of(List.of(lock, lock), List.of(lock, read), List.of(read, lock))) {
            OpenHold hold = (OpenHold) take(pair.get(0));
            wire.lateRequests.put(Call.APPLY, 400 * MS);
            world.after(40 * MS, hold::discard);
            assertBusy(pair.get(1), 50);
            wire.lateRequests.clear();
            world.runFor(1_000 * MS);
        }
    }

    @Test
    void aCallerBehindAQueuedClaimIsBusy() {
        take(rival.lock("x"));
        addWaiter(lock);
        assertBusy(lock, 50);
    }

    @Test
    void aRivalStillCountsWhileTheClaimIsReplaced() {
        take(rival.lock("x"));
        CompletableFuture<Hold> first = lock.acquireAsync(MINUTE);
        world.after(40 * MS, () -> {
            slowDown();
            first.cancel(false);
        });
        assertBusy(read, 50);
    }

    @Test
    void aFailureIsForgottenOnceTheStoreAnswers() {
        take(rival.lock("x"));
        wire.refuse(Action.ENQUEUE, 1);
        assertBusy(lock, 100);
    }

    @Test
    void aBatchThatIsMerelyOnItsWayIsNoOutage() {
        take(rival.lock("x"));
        world.after(1_000 * MS, () -> wire.lateReplies.put(Call.APPLY, 100 * MS));
        world.after(1_950 * MS, () -> addWaiter(client.lock("z")));
        assertBusy(lock, 2_000);
    }

    @Test
    void aWaitThatIsAnsweredInOvertimeLeavesNoClaim() {
        take(rival.lock("x"));
        assertThat(world.finish(lock.tryAcquireAsync(Duration.ofNanos(1)))).isEmpty();
        world.runFor(10 * MS);
        assertThat(stored("x")).hasSize(1);
    }

    @Test
    void anAttemptIsNotBusyOnAnAnswerFromBeforeItWasMade() {
        Hold blocker = take(rival.lock("x"));
        wire.lateReplies.put(Call.APPLY, 100 * MS);
        CompletableFuture<Optional<Hold>> early = lock.tryAcquireAsync(Duration.ZERO);
        world.runFor(10 * MS);
        blocker.close();
        assertThat(isFree(lock)).isTrue();
        assertThat(early).isCompletedWithValue(Optional.empty());
    }
}
