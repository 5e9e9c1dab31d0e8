package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockInfo;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoredClaim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a store may do within its contract, and a little outside it. */
class StoreFaultTest extends TwoClientTest {
    private final DistributedLock lock = client.lock("x");

    @Test
    void aClaimWhoseReplyIsLostIsReleasedAndAskedForUnderANewId() {
        wire.lateReplies.put(Call.APPLY, LEASE);
        CompletableFuture<Hold> waiting = queue(lock);
        String first = claimId("x", 0);
        wire.lateReplies.clear();
        assertThat(timeOf(() -> world.finish(waiting))).isBetween(2_900 * MS, 3_200 * MS);
        assertThat(stored("x"))
                .singleElement()
                .matches(claim -> !claim.claim().id().equals(first));
        world.runFor(LEASE);
        assertThat(waiting.join().isValid()).as("after the late reply").isTrue();
    }

    @Test
    void aClaimThatLandsAfterItsReleaseIsRemovedByTheNextHeartbeat() {
        wire.lateRequests.put(Call.APPLY, 7_000 * MS);
        CompletableFuture<Hold> attempt = lock.acquireAsync(Duration.ZERO);
        wire.lateRequests.clear();
        assertThat(failureOf(attempt)).isInstanceOf(LockUnavailableException.class);
        world.runFor(4_100 * MS);
        assertThat(stored("x")).hasSize(1);
        world.runFor(2_100 * MS);
        assertThat(stored("x")).isEmpty();
        world.runFor(2 * LEASE);
        assertThat(wire.sent(Action.RELEASE)).hasSize(6);
    }

    @Test
    void aReleaseThatFailsOnceIsStillVisibleWhenCloseReturns() {
        Hold hold = take(lock);
        wire.refuse(Action.RELEASE, 1);
        hold.close();
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aReleaseThatKeepsFailingLetsItsCallerGoAndIsRetriedEachTick() {
        Hold hold = take(lock);
        wire.refuse(Action.RELEASE, 5);
        assertThat(timeOf(hold::close)).isLessThan(10 * MS);
        assertThat(timeOf(() -> take(rival.lock("x")))).isBetween(300 * MS, 450 * MS);
    }

    @Test
    void failedClaimsAreRetriedWithAGrowingPause() {
        wire.refuse(Action.ENQUEUE, Integer.MAX_VALUE);
        CompletableFuture<Hold> waiting = queue(lock);
        world.runFor(2_000 * MS);
        assertThat(wire.sent(Action.ENQUEUE)).hasSizeBetween(15, 28);
        wire.instead = request -> null;
        assertThat(timeOf(() -> world.finish(waiting))).isLessThan(210 * MS);
    }

    @Test
    void aBatchWithTooFewAnswersHasFailed() {
        wire.batchAnswers = outcomes -> List.of();
        assertThat(failureOf(lock.acquireAsync(Duration.ZERO))).hasMessageContaining("each request");
    }

    @Test
    void aStoreThatQueuesAnAttemptHasItRemovedBeforeBusyIsReported() {
        take(rival.lock("x"));
        wire.instead = request -> request.action() == Action.TRY
                ? direct("a")
                        .apply(List.of(new Request(Action.ENQUEUE, request.claim(), 0)))
                        .join()
                        .get(0)
                : null;
        assertThat(isFree(lock)).isFalse();
        assertThat(stored("x")).hasSize(1);
    }

    @Test
    void aGrantThatOvertakesTheAnswerToItsClaimIsNotMissed() {
        for (int i = 0; i < 6; i++) {
            Hold blocker = take(rival.lock("x"));
            wire.lateReplies.put(Call.APPLY, 40 * MS);
            CompletableFuture<Hold> waiting = queue(lock);
            wire.lateReplies.clear();
            blocker.close();
            assertThat(timeOf(() -> world.finish(waiting))).isLessThan(30 * MS);
            waiting.join().close();
        }
    }

    @Test
    void eachKindOfNoticeWakesAWaiterAtOnce() {
        machine.deaf = true;
        List<Consumer<StoredClaim>> notices = List.of(
                claim -> wire.listener.wake(claim.claim().id()),
                claim -> wire.listener.granted(claim.claim().id(), claim.token()),
                claim -> wire.listener.resync());
        for (Consumer<StoredClaim> notice : notices) {
            Hold blocker = take(rival.lock("x"));
            CompletableFuture<Hold> waiting = queue(lock);
            blocker.close();
            StoredClaim claim = stored("x").get(0);
            notice.accept(claim);
            assertThat(timeOf(() -> world.finish(waiting))).isLessThan(5 * MS);
            notice.accept(claim);
            assertThat(waiting.join().token()).isEqualTo(claim.token());
            waiting.join().close();
            notice.accept(claim);
        }
    }

    @Test
    void aFalseWakeUpGrantsNothing() {
        take(rival.lock("x"));
        CompletableFuture<Hold> waiting = queue(lock);
        wire.listener.wake(claimId("x", 1));
        world.runFor(LEASE);
        assertThat(waiting).isNotDone();
    }

    @Test
    void aReconnectFindsADeletedClaimSoonerThanAHeartbeat() {
        Hold hold = take(lock);
        delete("a", Name.of("x"));
        wire.listener.resync();
        world.runFor(700 * MS);
        assertThat(hold.isValid()).isFalse();
    }

    @Test
    void aWaiterWhoseClaimIsDeletedQueuesAgain() {
        Hold blocker = take(rival.lock("x"));
        CompletableFuture<Hold> waiting = queue(lock);
        direct("a")
                .apply(List.of(new Request(Action.RELEASE, stored("x").get(1).claim(), 0)))
                .join();
        blocker.close();
        assertThat(timeOf(() -> world.finish(waiting))).isLessThan(620 * MS);
    }

    @Test
    void aWaiterKeepsItsPlaceThroughFailedChecksAndEndsOnARefusal() {
        take(rival.lock("x"));
        CompletableFuture<Hold> waiting = queue(lock);
        wire.refuse(Action.CHECK, Integer.MAX_VALUE);
        world.runFor(2_000 * MS);
        assertThat(wire.sent(Action.ENQUEUE)).hasSize(1);
        wire.instead =
                request -> request.action() == Action.CHECK ? new Outcome.Failed(new LockConfigException("no")) : null;
        assertThat(failureOf(waiting)).isInstanceOf(LockConfigException.class);
    }

    @Test
    void fairClaimsOfOneClientReachTheStoreInOrderEvenIfOneIsCancelled() {
        take(rival.lock("x"));
        List<CompletableFuture<Hold>> waits = Stream.of("1", "2", "3", "4")
                .map(label -> client.fairLock("x").label(label).acquireAsync(MINUTE))
                .toList();
        waits.get(1).cancel(false);
        world.runFor(20 * MS);
        assertThat(rival.inspect("x").orElseThrow().waiters())
                .extracting(LockInfo.Claimant::label)
                .containsExactly("1", "3", "4");
    }

    @Test
    void aBatchIsNeverLargerThanTheStoreTakes() {
        List<Integer> sizes = new ArrayList<>();
        wire.batchAnswers = outcomes -> {
            sizes.add(outcomes.size());
            return outcomes;
        };
        IntStream.range(0, 300)
                .mapToObj(i -> client.lock("n" + i).acquireAsync(MINUTE))
                .toList()
                .forEach(world::finish);
        assertThat(sizes).containsExactly(1, 256, 43);
    }

    @Test
    void aDriversErrorShowsNoSecret() {
        World.Machine other = world.new Machine();
        LockClient secret =
                other.builder("sim:a").set("holdfast.password", "hunter2").build();
        other.wire("a").failing.put(Call.APPLY, new IllegalStateException("bad login hunter2"));
        assertThat(failureOf(secret.lock("x").acquireAsync(Duration.ZERO)))
                .hasMessageContaining("bad login ***")
                .hasNoCause();
    }
}
