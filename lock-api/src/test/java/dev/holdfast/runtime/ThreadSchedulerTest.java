package dev.holdfast.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.local.HoldOptions;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ThreadSchedulerTest {
    private final ThreadScheduler scheduler = new ThreadScheduler();

    @AfterEach
    void close() {
        scheduler.close();
    }

    private Thread threadOf(Consumer<Runnable> way) {
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        way.accept(() -> thread.complete(Thread.currentThread()));
        return thread.orTimeout(30, TimeUnit.SECONDS).join();
    }

    @Test
    void itsThreadsAreDaemonsAndEndWithIt() throws InterruptedException {
        List<Thread> threads = List.of(threadOf(scheduler::callback), threadOf(task -> scheduler.schedule(0, task)));
        assertThat(threads).allMatch(Thread::isDaemon);
        scheduler.close();
        for (Thread thread : threads) {
            thread.join();
        }
        assertThat(threadOf(scheduler::callback).isDaemon())
                .as("a callback after the end")
                .isTrue();
        scheduler.schedule(0, () -> {}).run();
    }

    @Test
    void callbacksThatBlockDoNotHoldUpOthers() throws InterruptedException {
        for (int round = 1; round <= 2; round++) {
            CountDownLatch all = new CountDownLatch(6 * round);
            CompletableFuture<Void> go = new CompletableFuture<>();
            for (int i = 0; i < 6 * round; i++) {
                scheduler.callback(() -> {
                    all.countDown();
                    go.join();
                });
            }
            all.await();
            assertThat(threadOf(scheduler::callback)).isNotNull();
            go.complete(null);
        }
    }

    @Test
    void aCancelledTimerDoesNotRun() {
        AtomicBoolean ran = new AtomicBoolean();
        // On the timer's own thread, so that the task cannot start before it is cancelled.
        threadOf(done -> scheduler.schedule(0, () -> {
            scheduler.schedule(0, () -> ran.set(true)).run();
            scheduler.schedule(1, done);
        }));
        assertThat(ran).isFalse();
    }

    @Test
    void aWaitEndsWithItsFutureOrItsTimeAndKeepsAnInterrupt() {
        CompletableFuture<Void> future = new CompletableFuture<>();
        Thread.currentThread().interrupt();
        long start = scheduler.nanoTime();
        assertThat(scheduler.await(future, 5_000_000)).isFalse();
        assertThat(scheduler.nanoTime() - start).isGreaterThanOrEqualTo(5_000_000);
        assertThat(Thread.interrupted()).isTrue();
        scheduler.schedule(5_000_000, () -> future.completeExceptionally(new ArithmeticException()));
        assertThat(scheduler.await(future, HoldOptions.FOREVER)).isTrue();
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void idsDiffer() {
        assertThat(scheduler.newId()).matches("[0-9a-f]{16}").isNotEqualTo(scheduler.newId());
    }

    @Test
    void aCancelledTimerIsNotKeptUntilItsTime() {
        scheduler.schedule(HoldOptions.FOREVER, () -> {}).run();
        assertThat(scheduler).extracting("engine.timers").matches(queue -> ((Collection<?>) queue).isEmpty());
    }

    @Test
    void aCallbackThatIsQueuedAtTheEndDoesNotWaitForBlockedOnes() throws InterruptedException {
        CountDownLatch all = new CountDownLatch(3);
        CompletableFuture<Void> go = new CompletableFuture<>();
        for (int i = 0; i < 3; i++) {
            scheduler.callback(() -> {
                all.countDown();
                go.join();
            });
        }
        scheduler.close();
        assertThat(all.await(30, TimeUnit.SECONDS)).isTrue();
        go.complete(null);
    }
}
