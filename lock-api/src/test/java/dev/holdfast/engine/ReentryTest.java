package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.local.Caller;
import dev.holdfast.local.Holds;
import dev.holdfast.local.OpenHold;
import dev.holdfast.recipes.NameLock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReentryTest extends TwoClientTest {
    private final NameLock lock = (NameLock) client.lock("x");

    private static Throwable onAnotherThread(Runnable step) {
        return CompletableFuture.supplyAsync(() -> catchThrowable(step::run), task -> new Thread(task).start())
                .join();
    }

    @Test
    void onlyTheLastCloseReleasesHoweverOftenOneIsRepeated() {
        Hold outer = own(lock);
        Hold inner = lock.tryAcquire().orElseThrow();
        assertThat(inner.token()).isEqualTo(outer.token());
        inner.close();
        inner.close();
        assertThat(inner.isValid()).isFalse();
        assertThatThrownBy(inner::ensureValid)
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("is closed");
        assertThat(outer.isValid()).isTrue();
        assertThat(stored("x")).hasSize(1);
        outer.close();
        assertThat(stored("x")).isEmpty();
        assertThat(lock.reenter()).isNull();
    }

    @Test
    void anAsynchronousHoldIsNotReEnteredAndClosesOnce() {
        Hold hold = take(lock);
        assertThat(lock.reenter()).isNull();
        hold.close();
        Hold next = take(lock);
        hold.close();
        assertThat(next.isValid()).isTrue();
        assertThat(client.status().get(0).holders()).isOne();
    }

    @Test
    void anotherThreadCanNeitherEnterNorCloseAThreadsHold() {
        for (Hold hold : List.of(own(lock), own(client.lockAll(List.of("m", "n"))))) {
            assertThat(onAnotherThread(() -> assertThat(lock.reenter()).isNull()))
                    .isNull();
            assertThat(onAnotherThread(hold::close)).isInstanceOf(IllegalMonitorStateException.class);
            assertThat(hold.isValid()).isTrue();
            hold.close();
            assertThat(onAnotherThread(hold::close)).isNull();
        }
    }

    @Test
    void aHoldWhoseThreadHasEndedIsFreed() throws InterruptedException {
        Thread owner = new Thread(() -> {});
        owner.start();
        owner.join();
        Hold hold = world.finish(lock.start(LEASE, new Caller(owner, false))).orElseThrow();
        assertThat(timeOf(() -> take(rival.lock("x")))).isLessThan(200 * MS);
        assertThatThrownBy(hold::ensureValid).hasMessageContaining("thread ended");
    }

    @Test
    void aLostWriterCannotRead() {
        Hold writing = own(lock);
        machine.pausedUntil = world.now() + 2 * LEASE;
        take(rival.lock("x"));
        assertThatThrownBy(((NameLock) client.readWriteLock("x").read())::reenter)
                .isInstanceOf(LockLostException.class);
        assertThat(writing.isValid()).isFalse();
    }

    @Test
    void aClosedHandlesLossCallbackIsDroppedAndItsOutersIsKept() {
        List<String> told = new ArrayList<>();
        Hold outer = own(lock);
        Hold inner = lock.tryAcquire().orElseThrow();
        outer.onLost(() -> told.add("outer"));
        inner.onLost(() -> told.add("inner"));
        inner.close();
        inner.onLost(() -> told.add("late"));
        rival.forceRelease("x", outer.token());
        assertThat(told).containsExactly("outer");
    }

    @Test
    void aHoldThatHasEndedSinceItWasLookedUpIsNotEntered() {
        OpenHold hold = (OpenHold) own(lock);
        hold.discard();
        assertThat(Holds.enter(hold)).isNull();
    }
}
