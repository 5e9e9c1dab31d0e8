package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spring.call.ReactiveTransaction;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.HashSet;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.reactivestreams.Publisher;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.context.Context;

/** The order is lock, begin, commit or roll back, unlock, wherever a cancel falls. */
class ReactiveTransactionTest extends SpringCase {
    @EnableTransactionManagement
    static class Jobs {
        @Locked(value = "'job'", waitFor = "1m")
        @Transactional
        <T> Mono<T> one(Mono<T> work) {
            return work;
        }

        @Locked(value = "'job'", waitFor = "1m")
        @Transactional
        <T> Flux<T> many(Flux<T> work) {
            return work;
        }

        @Locked("'job'")
        <T> Flux<T> streamed(Publisher<T> work) {
            return Flux.from(work);
        }

        @Locked("'job'")
        <T> Mono<T> locked(Mono<T> work) {
            return work;
        }

        @Locked("'job'")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        <T> Mono<T> lockedApart(Mono<T> work) {
            return work;
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        <T> Mono<T> apart(Mono<T> work) {
            return work;
        }
    }

    private static final Mono<Hold> HOLD = Mono.deferContextual(context -> Mono.just(context.get(Hold.class)));

    private final VirtualTimeScheduler time = VirtualTimeScheduler.getOrSet();
    private final SlowTransactions database = new SlowTransactions();
    private final TransactionalOperator transaction = TransactionalOperator.create(database);
    private final CompletableFuture<Hold> hold = new CompletableFuture<>();
    private final Mono<Hold> work = HOLD.doOnNext(hold::complete);
    private final Mono<Hold> endless = work.then(Mono.never());

    @AfterEach
    void restoreTime() {
        VirtualTimeScheduler.reset();
    }

    private void with(ThrowingConsumer<Jobs> test, String... properties) {
        application(Jobs.class)
                .withBean(ReactiveTransactionManager.class, () -> database)
                .withPropertyValues(properties)
                .run(context -> {
                    test.accept(context.getBean(Jobs.class));
                });
    }

    private void assertHeld() {
        assertThat(hold.join().isValid()).as("the hold is valid").isTrue();
        assertThat(isFree("job")).isFalse();
    }

    private void assertHeldUntil(Sinks.Empty<Void> answer) {
        assertHeld();
        answer.tryEmitEmpty().orThrow();
        assertNoLocks();
    }

    private void cancelInMidCommit(Publisher<?> call) throws InterruptedException {
        Disposable subscription = Flux.from(call).subscribe();
        Sinks.Empty<Void> commit = database.next("commit");
        subscription.dispose();
        time.advanceTimeBy(ReactiveTransaction.COMMIT_WAIT);
        assertHeldUntil(commit);
    }

    /** Waits until the timers of a cancelled call have been set, and lets them go off. */
    private void passTimeUntilFree() {
        until(() -> {
            time.advanceTimeBy(ReactiveTransaction.ROLLBACK_WAIT);
            return rival.list("").isEmpty();
        });
    }

    /** The release must not depend on garbage collection. */
    private void passTimeUntilFreeWhileKeeping(Disposable subscription) {
        try {
            passTimeUntilFree();
        } finally {
            Reference.reachabilityFence(subscription);
        }
    }

    @Test
    void aCancelInMidCommitKeepsTheLockUntilTheCommitEnds() {
        with(jobs -> cancelInMidCommit(jobs.one(work)));
    }

    @Test
    void soItDoesForAFlux() {
        with(jobs -> cancelInMidCommit(jobs.many(work.flux())));
    }

    @Test
    void soItDoesWhenAnotherTransactionCannotBeRead() {
        CompletableFuture<TransactionContext> kept = new CompletableFuture<>();
        Mono<Hold> unreadable = TransactionContextManager.currentContext()
                .doOnNext(kept::complete)
                .doOnNext(context -> context.setSynchronizations(new HashSet<>() {
                    @Override
                    public boolean contains(Object callback) {
                        throw new ConcurrentModificationException("as if the work's thread were changing it");
                    }
                }))
                .then(Mono.<Hold>never())
                .contextWrite(TransactionContextManager.getOrCreateContext())
                .contextWrite(TransactionContextManager.getOrCreateContextHolder());
        with(jobs -> cancelInMidCommit(jobs.streamed(Flux.merge(unreadable, transaction.transactional(work)))));
        assertThat(kept).isCompleted();
    }

    @Test
    void soItDoesForATransactionDeeperInTheWork() {
        with(jobs -> cancelInMidCommit(jobs.streamed(transaction
                .transactional(work)
                .contextWrite(Context.of("a", 1))
                .contextWrite(context -> context.putAllMap(Map.of("b", 2)).delete("c")))));
    }

    @Test
    void soItDoesForTheCallersTransaction() {
        with(jobs -> cancelInMidCommit(transaction.transactional(jobs.one(work))));
    }

    @Test
    void aCancelledEndlessFluxRollsBackAndThenReleases() {
        with(jobs -> {
            jobs.many(work.concatWith(Flux.never())).blockFirst();
            assertHeldUntil(database.next("rollback"));
        });
    }

    @Test
    void soItDoesInTheCallersTransaction() {
        with(jobs -> {
            transaction.transactional(jobs.many(work.concatWith(Flux.never()))).blockFirst();
            assertHeldUntil(database.next("rollback"));
        });
    }

    @Test
    void aCancelReachesAMonoInTheCallersTransaction() {
        with(jobs -> {
            Sinks.Empty<Void> statement = Sinks.empty();
            Disposable subscription = transaction
                    .transactional(jobs.locked(work.then(statement.asMono())))
                    .subscribe();
            until(() -> statement.currentSubscriberCount() == 1);
            subscription.dispose();
            until(() -> statement.currentSubscriberCount() == 0);
            assertHeldUntil(database.next("rollback"));
        });
    }

    @Test
    void aTimeoutInsideTheWorkIsPassedOnAfterTheCommitThatItLeftBehind() {
        with(jobs -> {
            CompletableFuture<Hold> result = jobs.locked(
                            transaction.transactional(work).timeout(Duration.ofSeconds(1)))
                    .toFuture();
            Sinks.Empty<Void> commit = database.next("commit");
            time.advanceTimeBy(Duration.ofSeconds(1));
            assertHeldUntil(commit);
            assertThatThrownBy(result::get).hasCauseInstanceOf(TimeoutException.class);
        });
    }

    @Test
    void aLossRollsBackTheMethodsOwnTransaction() {
        with(
                jobs -> {
                    CompletableFuture<Hold> result =
                            jobs.one(HOLD.doOnNext(this::revoke)).toFuture();
                    database.next("rollback").tryEmitEmpty().orThrow();
                    assertThatThrownBy(result::get).hasCauseInstanceOf(LockLostException.class);
                },
                "holdfast.lease=3s");
    }

    @Test
    void aCommitThatIsNeverAnsweredDoesNotKeepTheLockForEver() {
        with(jobs -> {
            Disposable subscription = jobs.one(work).subscribe();
            database.next("commit");
            subscription.dispose();
            passTimeUntilFree();
        });
    }

    @Test
    void norDoesATimerThatCannotBeSet() {
        with(jobs -> {
            Disposable subscription = jobs.many(work.flux()).subscribe();
            database.next("commit");
            Schedulers.setFactory(new Schedulers.Factory() {
                @Override
                public Scheduler newParallel(int parallelism, ThreadFactory threads) {
                    throw new RejectedExecutionException();
                }
            });
            subscription.dispose();
            assertNoLocks();
        });
    }

    @Test
    void aTransactionThatIgnoresTheCancelCannotCommitAfterTheRelease() {
        with(jobs -> {
            Sinks.Empty<Void> go = Sinks.empty();
            Mono<Void> detached = transaction
                    .transactional(SlowTransactions.STATEMENT.then(work).then(go.asMono()))
                    .cache();
            Disposable subscription = jobs.locked(detached).subscribe();
            hold.join();
            subscription.dispose();
            passTimeUntilFree();
            go.tryEmitEmpty().orThrow();
            database.next("rollback");
        });
    }

    @Test
    void theOuterRollbackIsNotTakenForTheEndOfAnInnerCommit() {
        with(jobs -> {
            Disposable subscription =
                    transaction.transactional(jobs.apart(jobs.locked(work))).subscribe();
            Sinks.Empty<Void> commit = database.next("commit");
            subscription.dispose();
            database.next("rollback").tryEmitEmpty().orThrow();
            time.advanceTimeBy(ReactiveTransaction.COMMIT_WAIT);
            assertHeld();
            commit.tryEmitError(new IllegalStateException()).orThrow();
            passTimeUntilFree();
        });
    }

    @Test
    void aCancelThatLosesTheCallersSuspendedTransactionStillReleases() {
        with(jobs -> {
            Disposable subscription =
                    transaction.transactional(jobs.lockedApart(endless)).subscribe();
            hold.join();
            subscription.dispose();
            database.next("rollback");
            database.next("rollback").tryEmitEmpty().orThrow();
            assertHeld();
            passTimeUntilFree();
        });
    }

    @Test
    void soDoesOneThatComesAfterTheCallHasEnded() {
        with(jobs -> {
            CompletableFuture<Void> apart = new CompletableFuture<>();
            Mono<Object> later =
                    jobs.apart(Mono.fromRunnable(() -> apart.complete(null)).then(Mono.never()));
            Disposable subscription =
                    transaction.transactional(jobs.locked(work).then(later)).subscribe();
            apart.join();
            subscription.dispose();
            database.next("rollback");
            database.next("rollback").tryEmitEmpty().orThrow();
            time.advanceTimeBy(ReactiveTransaction.SILENCE_WAIT);
            assertHeld();
            passTimeUntilFreeWhileKeeping(subscription);
        });
    }

    @Test
    void soDoesARollbackThatIsNeverAnsweredAfterTheCallHasEnded() {
        with(jobs -> {
            Disposable subscription = transaction
                    .transactional(jobs.locked(work).then(Mono.error(new ArithmeticException())))
                    .subscribe();
            database.next("rollback");
            assertHeld();
            passTimeUntilFreeWhileKeeping(subscription);
        });
    }

    @Test
    void aSuspendedTransactionKeepsItsLockWhileItStirsAndCannotCommitOnceThatIsReleased() {
        with(jobs -> {
            Sinks.Empty<Void> go = Sinks.empty();
            CompletableFuture<Void> result = transaction
                    .transactional(
                            jobs.locked(work).then(jobs.apart(Mono.empty())).then(go.asMono()))
                    .toFuture();
            Sinks.Empty<Void> inner = database.next("commit");
            Duration most = ReactiveTransaction.SILENCE_WAIT.minusSeconds(1);
            time.advanceTimeBy(most);
            inner.tryEmitEmpty().orThrow();
            until(() -> go.currentSubscriberCount() == 1);
            time.advanceTimeBy(most);
            assertHeld();
            passTimeUntilFree();
            go.tryEmitEmpty().orThrow();
            database.next("rollback").tryEmitEmpty().orThrow();
            assertThatThrownBy(result::join).isInstanceOf(CancellationException.class);
        });
    }

    @Test
    void noCancelLetsTwoTransactionsOverlapOrLeavesALock() {
        with(jobs -> {
            database.answerSoon();
            Random random = new Random(6);
            Mono<Hold> statement = database.exclusiveStatement().then(HOLD);
            for (int i = 0; i < 700; i++) {
                Mono<Hold> call = i < 200
                        ? jobs.one(statement)
                        : jobs.many(statement.flux()).last();
                Disposable subscription = call.subscribe(done -> {}, failure -> {});
                LockSupport.parkNanos(random.nextInt(300_000));
                subscription.dispose();
                CountDownLatch next = new CountDownLatch(1);
                call.subscribe(done -> next.countDown());
                while (!next.await(100, TimeUnit.MILLISECONDS)) {
                    // Spring never ends a transaction that is cancelled just as its begin is answered.
                    if (database.unended.get() > 0 && database.committing.get() == 0) {
                        time.advanceTimeBy(ReactiveTransaction.ROLLBACK_WAIT);
                    }
                }
                database.unended.set(0);
            }
            assertNoLocks();
            assertThat(database.overlappingCommits).hasValue(0);
        });
    }
}
