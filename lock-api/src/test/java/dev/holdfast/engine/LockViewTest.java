package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("LockNotBeforeTry") // Unpaired calls are what is tested.
class LockViewTest extends ThreadedTest {
    private final Lock lock = client.lock("x").asLock();

    @Test
    void eachWayOfLockingNeedsItsOwnUnlockThroughAnyViewOfTheLock() throws Exception {
        lock.lock();
        lock.lockInterruptibly();
        assertThat(lock.tryLock() && lock.tryLock(-1, TimeUnit.SECONDS)).isTrue();
        Lock other = rival.lock("x").asLock();
        for (int i = 0; i < 4; i++) {
            assertThat(other.tryLock() || other.tryLock(0, TimeUnit.SECONDS)).isFalse();
            client.readWriteLock("x").asReadWriteLock().writeLock().unlock();
        }
        assertThat(isHeld("x")).isFalse();
        assertThatThrownBy(lock::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @Test
    void aViewNeverUnlocksAnotherLock() {
        List<Lock> views = Stream.of(
                        client.lock("x"),
                        client.lock("z"),
                        rival.lock("x"),
                        client.readWriteLock("x").read(),
                        client.lockAll(List.of("a", "b")),
                        client.lockAll(List.of("a", "c")),
                        client.striped("s", 2).any(),
                        client.striped("t", 2).any())
                .map(DistributedLock::asLock)
                .toList();
        for (Lock held : views) {
            held.lock();
            views.stream()
                    .filter(other -> !other.equals(held))
                    .forEach(other ->
                            assertThatThrownBy(other::unlock).isInstanceOf(IllegalMonitorStateException.class));
            held.unlock();
        }
    }

    @Test
    void lockWaitsThroughAnInterruptAndKeepsIt() throws Exception {
        Hold hold = rival.lock("x").acquire(LONG);
        Call<Boolean> caller = new Call<>(() -> {
            Thread.currentThread().interrupt();
            lock.lock();
            lock.unlock();
            return Thread.interrupted();
        });
        untilWaiting();
        hold.close();
        assertThat(caller.result()).isTrue();
    }

    @Test
    void aLossIsReportedByReEntryAndByUnlock() {
        lock.lock();
        assertThat(rival.forceRelease(
                        "x",
                        rival.inspect("x").orElseThrow().holders().getFirst().token()))
                .isTrue();

        assertThatThrownBy(lock::tryLock).isInstanceOf(LockLostException.class);
        assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);
        assertThat(lock.tryLock()).isTrue();
        lock.unlock();
    }

    @Test
    void aLockWithAMaxHoldCanBeLeftToExpireAgainAndAgain() {
        Lock brief = client.lock("x").maxHold(Duration.ofNanos(1)).asLock();
        for (int i = 0; i < 200; i++) {
            assertThat(brief.tryLock()).isTrue();
        }

        assertThatThrownBy(lock::tryLock).isInstanceOf(LockLostException.class);
        assertThatThrownBy(brief::unlock).isInstanceOf(LockLostException.class);
        assertThat(lock.tryLock()).isTrue();
        lock.unlock();
    }

    @Test
    void aThreadDoesNotKeepTheHoldsThatItLeftToExpire() {
        Lock first = client.lock("first").maxHold(Duration.ofNanos(1)).asLock();
        first.lock();
        for (int i = 0; i < 200; i++) {
            client.lock("name:" + i).maxHold(Duration.ofNanos(1)).asLock().lock();
        }

        assertThatThrownBy(first::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }
}
