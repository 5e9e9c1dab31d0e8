package dev.holdfast.engine;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.local.OpenHold;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AsyncCallTest extends TwoClientTest {
    private final DistributedLock lock = client.lock("x");
    private final CompletableFuture<String> work = new CompletableFuture<>();

    @Test
    void theLockIsKeptUntilTheWorkEndsAndIsFreeByTheResult() {
        CompletableFuture<String> call = lock.callAsync(MINUTE, hold -> work);
        world.runFor(LEASE);
        assertThat(isFree(rival.lock("x"))).isFalse();
        work.complete("done");
        assertThat(world.finish(call)).isEqualTo("done");
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aBodyThatFailsInAnyWayReleases() {
        RuntimeException broken = new ArithmeticException();
        Stream.<Function<Hold, CompletableFuture<String>>>of(hold -> failedFuture(broken), hold -> {
                    throw broken;
                })
                .forEach(body -> assertThat(failureOf(lock.callAsync(Duration.ZERO, body)))
                        .isSameAs(broken));
        assertThat(failureOf(lock.callAsync(Duration.ZERO, hold -> null))).isInstanceOf(NullPointerException.class);
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aLossIsReportedWhetherTheWorkSucceedsOrFails() {
        CompletableFuture<String> failing = new CompletableFuture<>();
        CompletableFuture<String> first = lock.callAsync(MINUTE, hold -> work);
        CompletableFuture<String> second = client.lock("z").callAsync(MINUTE, hold -> failing);
        world.runFor(10 * MS);
        machine.cutUntil = Long.MAX_VALUE;
        world.runFor(LEASE);
        work.complete("done");
        failing.completeExceptionally(new ArithmeticException());
        assertThat(failureOf(first)).isInstanceOf(LockLostException.class);
        assertThat(failureOf(second).getSuppressed()).singleElement().isInstanceOf(LockLostException.class);
    }

    @Test
    void aBusyLockRunsNoBody() {
        take(rival.lock("x"));
        assertThat(failureOf(lock.callAsync(Duration.ZERO, hold -> work))).isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void cancellingAWaitingCallWithdrawsItsClaim() {
        take(rival.lock("x"));
        CompletableFuture<String> call = lock.callAsync(MINUTE, hold -> work);
        world.runFor(10 * MS);
        call.cancel(false);
        world.runFor(10 * MS);
        assertThat(stored("x")).hasSize(1);
    }

    @Test
    void cancellingARunningCallKeepsTheLockUntilItsWorkEnds() {
        CompletableFuture<String> call = lock.callAsync(MINUTE, hold -> work);
        world.runFor(10 * MS);
        call.cancel(false);
        assertThat(isFree(rival.lock("x"))).isFalse();
        work.complete("done");
        world.runFor(10 * MS);
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aGrantThatIsCancelledOnItsWayToTheCallerIsReleased() {
        OpenHold first = (OpenHold) take(lock);
        CompletableFuture<Hold> second = lock.acquireAsync(MINUTE);
        first.discard();
        assertThat(second.cancel(false)).isTrue();
        world.runFor(10 * MS);
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void theNextWaiterIsServedWhenTheFirstGivesUp() {
        take(rival.readWriteLock("x").read());
        CompletableFuture<Hold> cancelled = queue(lock);
        CompletableFuture<Hold> reader = queue(client.readWriteLock("x").read());
        cancelled.cancel(false);
        world.finish(reader).close();
        CompletableFuture<Hold> expiring = lock.acquireAsync(Duration.ofMillis(50));
        assertThat(timeOf(() -> take(client.readWriteLock("x").read()))).isBetween(50 * MS, 70 * MS);
        assertThat(failureOf(expiring)).isInstanceOf(LockTimeoutException.class);
    }
}
