package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spring.TransactionTest.Counter;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The exception for a lost hold says whether a transaction under the call has committed. */
class LossAfterCommitTest extends SpringCase {
    static class Batch {
        @Locked("'batch'")
        void run(Runnable body) {
            body.run();
        }

        @Locked("'batch'")
        CompletableFuture<Void> start(Runnable body) {
            body.run();
            return CompletableFuture.completedFuture(null);
        }
    }

    private final ApplicationContextRunner application = application(
                    TransactionTest.Database.class, Counter.class, Batch.class)
            .withPropertyValues("holdfast.lease=3s");

    @Test
    void aCallThatCommittedOneTransactionAndRolledBackTheNextHasCommitted() {
        application.run(context -> {
            Counter counter = context.getBean(Counter.class);
            assertThatThrownBy(() -> context.getBean(Batch.class).run(() -> {
                        Hold batch = CurrentHold.get();
                        counter.increment(() -> {});
                        counter.increment(() -> revoke(batch));
                    }))
                    .isInstanceOf(LockLostAfterCommitException.class);
            assertThat(counter.value()).isOne();
        });
    }

    @Test
    void aFutureReportsALossAfterItsCommit() {
        application.run(context -> {
            CompletableFuture<Void> result = context.getBean(Batch.class).start(() -> {
                context.getBean(Counter.class).increment(() -> {});
                revoke(CurrentHold.get());
            });
            assertThatThrownBy(result::get).hasCauseInstanceOf(LockLostAfterCommitException.class);
        });
    }

    @Test
    void aReadOnlyTransactionDoesNotCountAsACommit() {
        application.run(context -> {
            TransactionTemplate reading = new TransactionTemplate(context.getBean(JdbcTransactionManager.class));
            reading.setReadOnly(true);
            assertThatThrownBy(() -> context.getBean(Batch.class).run(() -> {
                        reading.execute(status -> context.getBean(Counter.class).value());
                        revoke(CurrentHold.get());
                    }))
                    .isInstanceOf(LockLostException.class);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLossDuringAReactiveCommitIsNeverReportedAsARollback(boolean inCallersTransaction) {
        SlowTransactions database = new SlowTransactions();
        application(ReactiveTransactionTest.Jobs.class)
                .withBean(ReactiveTransactionManager.class, () -> database)
                .withPropertyValues("holdfast.lease=3s")
                .run(context -> {
                    CompletableFuture<Hold> hold = new CompletableFuture<>();
                    Mono<Boolean> call = context.getBean(ReactiveTransactionTest.Jobs.class)
                            .one(Mono.deferContextual(view -> Mono.just(hold.complete(view.get(Hold.class)))));
                    CompletableFuture<Boolean> result = (inCallersTransaction
                                    ? TransactionalOperator.create(database).transactional(call)
                                    : call)
                            .toFuture();
                    Sinks.Empty<Void> commit = database.next("commit");
                    revoke(hold.get());
                    commit.tryEmitEmpty().orThrow();
                    if (inCallersTransaction) {
                        assertThat(result.get()).isTrue();
                    } else {
                        assertThatThrownBy(result::get).hasCauseInstanceOf(LockLostAfterCommitException.class);
                    }
                    assertNoLocks();
                });
    }
}
