package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReactiveTest extends SpringCase {
    static class Jobs {
        @Locked(value = "'job'", waitFor = "1m")
        <T> Mono<T> one(Mono<T> work) {
            return work;
        }

        @Locked(value = "'job'", waitFor = "1m")
        Flux<Object> endless() {
            return Flux.never();
        }

        @Locked(value = "'job'", waitFor = "0")
        <T> Flux<T> many(Flux<T> work) {
            return work;
        }

        @Locked(value = "'job'", waitFor = "0", onBusy = Locked.OnBusy.SKIP)
        Mono<String> ifFree() {
            return Mono.just(CurrentHold.get().name());
        }

        @RunOnce(name = "report", atLeast = "1h")
        Mono<String> report() {
            return Mono.just("ran");
        }
    }

    private static final Mono<Hold> HOLD = Mono.deferContextual(context -> Mono.just(context.get(Hold.class)));

    private final List<String> endings = new CopyOnWriteArrayList<>();

    @Test
    void eachSubscriptionLocksUntilItsWorkEnds() {
        application(Jobs.class).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            Mono<Long> token = jobs.one(HOLD.map(Hold::token));
            assertThat(isFree("job")).isTrue();
            assertThat(token.block()).isLessThan(token.block());
            assertThat(jobs.many(Flux.range(0, 3).map(i -> isFree("job")))
                            .collectList()
                            .block())
                    .containsExactly(false, false, false);
            assertThat(isFree("job")).isTrue();
        });
    }

    @Test
    void busyIsAnErrorOrEmpty() {
        application(Jobs.class).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            assertThat(jobs.ifFree().block()).isEqualTo("job");
            rivalTakes("job");
            assertThatThrownBy(jobs.many(Flux.just(1))::blockLast).isInstanceOf(LockTimeoutException.class);
            assertThat(jobs.ifFree().block()).isNull();
            assertThat(Flux.concat(jobs.report(), jobs.report()).collectList().block())
                    .containsExactly("ran");
        });
    }

    @Test
    void anErrorIsPassedOnAfterTheRelease() {
        application(Jobs.class).run(context -> {
            Mono<Object> failing = context.getBean(Jobs.class).one(Mono.error(new ArithmeticException()));
            assertThatThrownBy(failing::block).isInstanceOf(ArithmeticException.class);
            assertThat(isFree("job")).isTrue();
        });
    }

    @Test
    void cancellingAtAnyMomentLeavesNothingBehind() {
        application(Jobs.class).run(context -> {
            Random random = new Random(6);
            Jobs jobs = context.getBean(Jobs.class);
            Flux<?> brief = jobs.one(Mono.delay(Duration.ofNanos(50_000))).flux();
            for (int i = 0; i < 2_000; i++) {
                Disposable subscription = (i < 1_000 ? jobs.endless() : brief).subscribe();
                LockSupport.parkNanos(random.nextInt(3) * 50_000L);
                subscription.dispose();
            }
            untilWaiters(context, 0);
            until(() -> context.getBean(LockClient.class).status().get(0).holders() == 0);
            assertNoLocks();
        });
    }

    @Test
    void aLossCancelsEndlessWork() {
        application(Jobs.class).withPropertyValues("holdfast.lease=3s").run(context -> {
            CompletableFuture<Hold> started = new CompletableFuture<>();
            CompletableFuture<Void> result = context.getBean(Jobs.class)
                    .many(HOLD.doOnNext(started::complete).concatWith(Flux.never()))
                    .then()
                    .toFuture();
            revoke(started.get());
            assertThatThrownBy(result::get).hasCauseInstanceOf(LockLostException.class);
        });
    }

    @Test
    void theReleaseWaitsForAnOuterTransactionWhichRollsBackAfterALoss() {
        application(Jobs.class).withPropertyValues("holdfast.lease=3s").run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            TransactionalOperator outer = TransactionalOperator.create(new RecordingTransactions());
            outer.transactional(jobs.one(HOLD).thenMany(jobs.many(Flux.just(1))))
                    .blockLast();
            assertThat(isFree("job")).isTrue();

            assertThatThrownBy(outer.transactional(jobs.one(HOLD).doOnNext(this::revoke))::block)
                    .isInstanceOf(LockLostException.class);
            assertThat(endings).containsExactly("commit, free: false", "rollback");
        });
    }

    private final class RecordingTransactions extends AbstractReactiveTransactionManager {
        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager state) {
            return new Object();
        }

        @Override
        protected Mono<Void> doBegin(TransactionSynchronizationManager state, Object tx, TransactionDefinition how) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager state, GenericReactiveTransaction tx) {
            return Mono.fromRunnable(() -> endings.add("commit, free: " + isFree("job")));
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager state, GenericReactiveTransaction tx) {
            return Mono.fromRunnable(() -> endings.add("rollback"));
        }
    }
}
