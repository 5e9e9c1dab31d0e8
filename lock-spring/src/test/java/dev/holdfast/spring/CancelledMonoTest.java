package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.spring.call.ReactiveCall;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.springframework.transaction.reactive.TransactionContextManager;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;

/** A started Mono runs on under its lock, since a cancel does not stop a blocking call. */
class CancelledMonoTest extends SpringCase {
    static class Jobs {
        @Locked(value = "'job'", waitFor = "1m")
        <T> Mono<T> one(Mono<T> work) {
            return work;
        }

        @Locked("'outer'")
        <T> Flux<T> around(Mono<T> work) {
            return work.flux();
        }
    }

    private final Scheduler worker = Schedulers.newSingle("worker");
    private final VirtualTimeScheduler time = VirtualTimeScheduler.getOrSet();
    private final Sinks.Empty<Void> step = Sinks.empty();

    @AfterEach
    void restoreTime() {
        VirtualTimeScheduler.reset();
        worker.dispose();
    }

    private void with(ThrowingConsumer<Jobs> test) {
        application(Jobs.class).withPropertyValues("holdfast.lease=3s").run(context -> {
            test.accept(context.getBean(Jobs.class));
        });
    }

    private void cancelInStep(Disposable subscription) {
        until(() -> step.currentSubscriberCount() == 1);
        subscription.dispose();
        assertThat(step.currentSubscriberCount()).as("the work runs on").isOne();
    }

    @Test
    void aBlockingCallOnAWorkerKeepsTheLockUntilItEnds() {
        with(jobs -> {
            CompletableFuture<Hold> started = new CompletableFuture<>();
            CompletableFuture<Boolean> go = new CompletableFuture<>();
            Mono<Boolean> save = Mono.deferContextual(context -> {
                started.complete(context.get(Hold.class));
                return Mono.just(go.join());
            });
            Disposable subscription = jobs.one(save.subscribeOn(worker)).subscribe();
            Hold hold = started.join();
            subscription.dispose();
            time.advanceTimeBy(ReactiveCall.RUN_ON.minusSeconds(1));
            boolean held = hold.isValid() && !isFree("job");
            go.complete(true);
            assertThat(held).isTrue();
            assertNoLocks();
        });
    }

    @Test
    void itRunsOnUnderACallerThatOnlySupportsATransaction() {
        with(jobs -> {
            cancelInStep(jobs.one(step.asMono())
                    .contextWrite(TransactionContextManager.getOrCreateContext())
                    .contextWrite(TransactionContextManager.getOrCreateContextHolder())
                    .subscribe());
            step.tryEmitEmpty().orThrow();
            assertNoLocks();
        });
    }

    @Test
    void oneThatFailsReleases() {
        with(jobs -> {
            cancelInStep(jobs.one(step.asMono()).subscribe());
            step.tryEmitError(new ArithmeticException()).orThrow();
            assertNoLocks();
        });
    }

    @Test
    void oneThatNeverEndsIsCancelledAndReleasedInTheEnd() {
        with(jobs -> {
            cancelInStep(jobs.one(step.asMono()).subscribe());
            time.advanceTimeBy(ReactiveCall.RUN_ON);
            assertNoLocks();
            assertThat(step.currentSubscriberCount()).isZero();
        });
    }

    @Test
    void oneThatStillWaitsNeverStarts() {
        application(Jobs.class).run(context -> {
            Hold rivals = rivalTakes("job");
            Disposable subscription =
                    context.getBean(Jobs.class).one(step.asMono()).subscribe();
            untilWaiters(context, 1);
            subscription.dispose();
            untilWaiters(context, 0);
            rivals.close();
            assertNoLocks();
            assertThat(step.currentSubscriberCount()).isZero();
        });
    }

    @Test
    void theLockOfACancelledCallerLastsAsLong() {
        with(jobs -> {
            cancelInStep(jobs.around(jobs.one(step.asMono())).subscribe());
            assertThat(isFree("outer")).isFalse();
            step.tryEmitEmpty().orThrow();
            assertNoLocks();
        });
    }

    @Test
    void theLossOfThatLockCancelsIt() {
        with(jobs -> {
            CompletableFuture<Hold> outer = new CompletableFuture<>();
            cancelInStep(jobs.around(Mono.deferContextual(context -> {
                        outer.complete(context.get(Hold.class));
                        return jobs.one(step.asMono());
                    }))
                    .subscribe());
            revoke(outer.join());
            assertNoLocks();
            assertThat(step.currentSubscriberCount()).isZero();
        });
    }
}
