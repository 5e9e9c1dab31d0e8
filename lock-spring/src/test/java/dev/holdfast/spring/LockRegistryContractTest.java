package dev.holdfast.spring;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.testbed.RedisServer;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.integration.support.locks.DistributedLock;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.integration.support.locks.RenewableLockRegistry;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** What code that was written for Spring Integration's Redis or JDBC registry counts on. */
@SuppressWarnings("LockNotBeforeTry") // These tests leave locks to expire, and check what unlock itself throws.
class LockRegistryContractTest extends SpringCase {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration SHORT = Duration.ofMillis(50);
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final LockClient client = LockClient.connect(url + "?close-wait=0&lease=3s");
    private final LockRegistry<DistributedLock> registry = new HoldfastLockRegistry(client);

    @AfterEach
    void closeClient() {
        client.close();
    }

    @Test
    void equalKeysGiveEqualLocks() {
        assertThat(registry.obtain("a"))
                .isEqualTo(registry.obtain("a"))
                .hasSameHashCodeAs(registry.obtain("a"))
                .isNotEqualTo(registry.obtain("b"))
                .isNotEqualTo(new HoldfastLockRegistry(rival).obtain("a"));
    }

    @Test
    void everyTextIsAKeyOfItsOwnUnderThePrefix() {
        String longKey = "k".repeat(600);
        List<String> keys = List.of(longKey, longKey + "1", longKey + "2", "😀".repeat(600), "\ud800", "\ud801", "");
        LockRegistry<DistributedLock> here = new HoldfastLockRegistry(client, "p:");
        LockRegistry<DistributedLock> there = new HoldfastLockRegistry(rival, "p:");
        for (String key : keys) {
            assertThat(here.obtain(key).tryLock()).isTrue();
            assertThat(there.obtain(key).tryLock()).isFalse();
        }
        assertThat(rival.list("p:")).hasSameSizeAs(keys);
        assertThat(rival.list("p:kkkk")).hasSize(3);
        keys.forEach(key -> here.obtain(key).unlock());
        assertNoLocks();
    }

    @Test
    void aPrefixThatLeavesNoRoomForKeysIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new HoldfastLockRegistry(client, "p".repeat(500)))
                .withMessageContaining("at most 447");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLockIsReentrantAndBelongsToItsThread(boolean withTtl) throws Exception {
        DistributedLock lock = registry.obtain("a");
        take(lock, withTtl);
        take(lock, !withTtl);
        assertThat(inThread(lock::tryLock).get()).isFalse();
        assertThat(inThread(() -> lock.tryLock(SHORT, HOUR)).get()).isFalse();
        inThread(() -> assertThatExceptionOfType(IllegalMonitorStateException.class)
                        .isThrownBy(lock::unlock))
                .get();
        lock.unlock();
        assertThat(isFree("a")).isFalse();
        lock.unlock();
        assertThat(isFree("a")).isTrue();
        assertThatExceptionOfType(IllegalMonitorStateException.class).isThrownBy(lock::unlock);
    }

    @Test
    void aLockWithoutATimeToLiveReentersTheClientsOwnHold() throws InterruptedException {
        try (Hold hold = client.lock("a").acquire(PATIENCE)) {
            assertThat(registry.obtain("a").tryLock()).isTrue();
            registry.obtain("a").unlock();
            assertThat(hold.isValid()).isTrue();
        }
    }

    @Test
    void aLockEndsWithItsTimeToLiveAndItsUnlockSaysSo() {
        DistributedLock lock = registry.obtain("a");
        lock.lock(SHORT);
        try (Hold successor = rivalTakes("a")) {
            assertThatIllegalStateException().isThrownBy(() -> renewable().renewLock("a", HOUR));
            assertThatExceptionOfType(ConcurrentModificationException.class)
                    .isThrownBy(lock::unlock)
                    .withMessageContaining("time to live");
            assertThat(successor.isValid()).isTrue();
        }
    }

    @Test
    void aLockThatWasLeftToExpireCanBeTakenAgain() throws InterruptedException {
        DistributedLock lock = registry.obtain("a");
        assertThat(lock.tryLock(ZERO, SHORT)).isTrue();
        try (Hold _ = rivalTakes("a")) {
            assertThat(lock.tryLock(ZERO, HOUR)).isFalse();
        }
        assertThat(lock.tryLock(ZERO, HOUR)).isTrue();
        lock.unlock();
        assertThat(isFree("a")).isTrue();
    }

    @Test
    void renewingOrReenteringReplacesTheTimeToLive() {
        List<String> keys = List.of("longer", "endless", "reentered");
        registry.obtain("longer").lock(SECOND);
        renewable().renewLock("longer", HOUR);
        registry.obtain("endless").lock(SECOND);
        renewable().renewLock("endless");
        registry.obtain("reentered").lock(SECOND);
        registry.obtain("reentered").lock(HOUR);
        registry.obtain("shorter").lock(HOUR);
        renewable().renewLock("shorter", SECOND.plus(SHORT));

        rivalTakes("shorter").close();
        assertThat(keys).noneMatch(this::isFree);
        keys.forEach(key -> registry.obtain(key).unlock());
    }

    @Test
    void withARenewalSchedulerALockOutlivesItsTimeToLive() {
        renewable().setRenewalTaskScheduler(new ThreadPoolTaskScheduler());
        registry.obtain("a").lock(SHORT);
        assertThat(rival.lock("a").tryAcquireAsync(SHORT.multipliedBy(4)).join())
                .isEmpty();
        registry.obtain("a").unlock();
    }

    @Test
    void onlyTheOwnerRenews() {
        assertThatExceptionOfType(IllegalMonitorStateException.class)
                .isThrownBy(() -> renewable().renewLock("a"));
    }

    @Test
    void aTimeToLiveMustBePositiveAndMayBeEndless() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> registry.obtain("a").lock(ZERO));
        assertThat(isFree("a")).isTrue();
        registry.obtain("a").lock(Duration.ofSeconds(Long.MAX_VALUE));
        assertThat(isFree("a")).isFalse();
        registry.obtain("a").unlock();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLostLockIsNeitherReenteredNorRenewed(boolean withTtl) {
        DistributedLock lock = registry.obtain("a");
        take(lock, withTtl);
        long token = rival.inspect("a").orElseThrow().holders().getFirst().token();
        assertThat(rival.forceRelease("a", token)).isTrue();
        assertThatExceptionOfType(CannotAcquireLockException.class)
                .isThrownBy(lock::tryLock)
                .withCauseInstanceOf(LockLostException.class);
        assertThatIllegalStateException().isThrownBy(() -> renewable().renewLock("a"));
        assertThatExceptionOfType(ConcurrentModificationException.class)
                .isThrownBy(lock::unlock)
                .withCauseInstanceOf(LockLostException.class);
        assertThat(lock.tryLock()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLockOfAThreadThatDiesIsFreed(boolean withTtl) throws InterruptedException {
        Thread.ofPlatform().start(() -> take(registry.obtain("a"), withTtl)).join();
        assertNoLocks();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lockWaitsThroughAnInterruptAndKeepsIt(boolean withTtl) throws Exception {
        CompletableFuture<Boolean> interrupted;
        try (Hold _ = rivalTakes("a")) {
            interrupted = inThread(() -> {
                Thread.currentThread().interrupt();
                take(registry.obtain("a"), withTtl);
                registry.obtain("a").unlock();
                return Thread.interrupted();
            });
            until(() -> client.status().getFirst().waiters() == 1);
        }
        assertThat(interrupted.get()).isTrue();
    }

    @Test
    void anInterruptWithdrawsATimedWait() throws InterruptedException {
        try (Hold _ = rivalTakes("a")) {
            Thread self = Thread.currentThread();
            CompletableFuture<Boolean> _ = inThread(() -> {
                until(() -> client.status().getFirst().waiters() == 1);
                self.interrupt();
                return true;
            });
            assertThatExceptionOfType(InterruptedException.class)
                    .isThrownBy(() -> registry.obtain("a").tryLock(HOUR, HOUR));
            assertThat(registry.obtain("a").tryLock(-1, TimeUnit.SECONDS)).isFalse();
        }
        assertNoLocks();
    }

    @Test
    void anOutageIsSpringsOwnException() {
        RedisServer server = RedisServer.start();
        try (LockClient cutOff = LockClient.connect(server.url() + "&timeout=1s&close-wait=0")) {
            DistributedLock lock = new HoldfastLockRegistry(cutOff).obtain("a");
            server.close();
            assertThatExceptionOfType(CannotAcquireLockException.class)
                    .isThrownBy(lock::tryLock)
                    .withCauseInstanceOf(LockUnavailableException.class);
            assertThatExceptionOfType(CannotAcquireLockException.class)
                    .isThrownBy(() -> lock.tryLock(SHORT, HOUR))
                    .withCauseInstanceOf(LockUnavailableException.class);
        } finally {
            server.close();
        }
    }

    private RenewableLockRegistry<DistributedLock> renewable() {
        return (RenewableLockRegistry<DistributedLock>) registry;
    }

    private static void take(DistributedLock lock, boolean withTtl) {
        if (withTtl) {
            lock.lock(HOUR);
        } else {
            lock.lock();
        }
    }
}
