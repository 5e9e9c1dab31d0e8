package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.local.OpenHold;
import dev.holdfast.recipes.NameLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BlockingTest extends ThreadedTest {
    /** A lock on one name parks its thread itself, and a composite lock waits on a future. */
    private final List<DistributedLock> locks = List.of(client.lock("x"), client.lockAll(List.of("w", "x")));

    @Test
    void aParkedThreadIsWokenByItsGrant() throws Exception {
        for (DistributedLock lock : locks) {
            for (LockClient holder : List.of(client, rival)) {
                Hold hold = holder.lock("x").acquire(LONG);
                Call<Long> caller = new Call<>(() ->
                        lock.call(Duration.ofDays(1), next -> next.tokens().get("x")));
                untilWaiting();
                hold.close();
                assertThat(caller.result()).isGreaterThan(hold.token());
                assertThat(isHeld("x")).isFalse();
            }
        }
    }

    @Test
    void aWaitLastsUntilItsDeadlineAndLeavesNoClaim() throws Exception {
        rival.lock("x").acquire(LONG);
        for (DistributedLock lock : locks) {
            assertThat(lock.tryAcquire()).isEmpty();
            long start = System.nanoTime();
            assertThatThrownBy(() -> lock.acquire(Duration.ofMillis(20))).isInstanceOf(LockException.class);
            assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(20_000_000);
            until(() -> rival.inspect("x").orElseThrow().waiters().isEmpty());
        }
    }

    @Test
    void anInterruptEndsAWaitAndWithdrawsIt() throws Exception {
        rival.lock("x").acquire(LONG);
        for (DistributedLock lock : locks) {
            Call<Hold> caller = new Call<>(() -> lock.acquire(Duration.ofDays(1)));
            untilWaiting();
            caller.thread.interrupt();
            assertThatThrownBy(caller::result).hasCauseInstanceOf(InterruptedException.class);
            until(() -> rival.inspect("x").orElseThrow().waiters().isEmpty());
            until(() -> !isHeld("w"));
        }
    }

    @Test
    void anEarlierInterruptStopsATimedAcquireButNotAnAttemptOrAClose() {
        for (DistributedLock lock : locks) {
            Thread.currentThread().interrupt();
            lock.tryAcquire().orElseThrow().close();
            assertThatThrownBy(() -> lock.acquire(LONG)).isInstanceOf(InterruptedException.class);
            assertThat(isHeld("x")).isFalse();
        }
    }

    @Test
    void closingTheClientFailsAParkedThread() throws Exception {
        rival.lock("x").acquire(LONG);
        Call<Hold> caller = new Call<>(() -> locks.get(0).acquire(Duration.ofDays(1)));
        untilWaiting();
        client.close();
        assertThatThrownBy(caller::result).hasCauseInstanceOf(IllegalStateException.class);
    }

    @Test
    void reEntryCountsEveryHandleWhicheverLockMadeIt() throws Exception {
        List<Hold> holds = new ArrayList<>();
        for (int lock : new int[] {0, 0, 1, 0}) {
            holds.add(locks.get(lock).tryAcquire().orElseThrow());
        }
        for (Hold hold : holds) {
            assertThat(isHeld("x")).isTrue();
            hold.close();
        }
        assertThat(isHeld("x")).isFalse();
        locks.get(0).call(LONG, outer -> locks.get(0).call(LONG, Hold::token));
        assertThat(isHeld("x")).isFalse();
    }

    @Test
    void theCountOfHandlesSurvivesPartsThatAnotherThreadDiscards() throws Exception {
        NameLock lock = (NameLock) locks.get(0);
        Hold outer = lock.acquire(LONG);
        List<OpenHold> parts = Stream.generate(lock::reenter).limit(200_000).toList();
        CompletableFuture<Void> engine =
                CompletableFuture.runAsync(() -> parts.forEach(OpenHold::discard), task -> new Thread(task).start());
        while (!engine.isDone()) {
            lock.reenter().close();
        }
        engine.get();
        assertThat(outer.isValid()).isTrue();
        outer.close();
        assertThat(isHeld("x")).isFalse();
    }
}
