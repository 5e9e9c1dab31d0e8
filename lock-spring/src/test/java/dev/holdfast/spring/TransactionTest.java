package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionTest extends SpringCase {
    @EnableTransactionManagement
    static class Database {
        @Bean
        DataSource dataSource() {
            DataSource database = new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
            new JdbcTemplate(database).execute("CREATE TABLE counter AS SELECT 0 AS n");
            return database;
        }

        @Bean
        JdbcTransactionManager transactionManager(DataSource database) {
            return new JdbcTransactionManager(database);
        }
    }

    static class Counter {
        private final JdbcTemplate sql;

        Counter(DataSource database) {
            sql = new JdbcTemplate(database);
        }

        @Transactional
        @Locked(value = "'counter'", waitFor = "1m")
        public Hold increment(Runnable then) {
            sql.update("UPDATE counter SET n = ?", value() + 1);
            then.run();
            return CurrentHold.get();
        }

        @Locked(value = "'counter'", waitFor = "0")
        public CompletableFuture<Integer> incrementThen(CompletableFuture<Integer> work) {
            sql.update("UPDATE counter SET n = ?", value() + 1);
            return work;
        }

        @Locked(value = "'counter'", kind = Locked.Kind.SEMAPHORE, permits = 1, waitFor = "0")
        public void withTheOnlyPermit() {}

        public int value() {
            return sql.queryForObject("SELECT n FROM counter", Integer.class);
        }
    }

    private final ApplicationContextRunner application = application(Database.class, Counter.class);

    @Test
    void theOrderIsLockBeginCommitUnlock() {
        application.run(context -> {
            List<String> seen = new ArrayList<>();
            context.getBean(JdbcTransactionManager.class).addListener(new TransactionExecutionListener() {
                @Override
                public void beforeBegin(TransactionExecution transaction) {
                    seen.add("before begin, free: " + isFree("counter"));
                }

                @Override
                public void afterCommit(TransactionExecution transaction, Throwable failure) {
                    seen.add("after commit, free: " + isFree("counter"));
                }
            });
            context.getBean(Counter.class).increment(() -> {});
            assertThat(seen).containsExactly("before begin, free: false", "after commit, free: false");
            assertThat(isFree("counter")).isTrue();
        });
    }

    @Test
    void concurrentIncrementsAllCountAlsoInsideOuterTransactions() {
        application.run(context -> {
            Counter counter = context.getBean(Counter.class);
            IntStream.range(0, 100)
                    .mapToObj(i -> inThread(() -> i % 2 == 0
                            ? counter.increment(Thread::yield)
                            : outer(context).execute(status -> counter.increment(Thread::yield))))
                    .toList()
                    .forEach(CompletableFuture::join);
            assertThat(counter.value()).isEqualTo(100);
        });
    }

    @Test
    void theReleaseWaitsForAnOuterCommitOrRollback() {
        application.run(context -> {
            Counter counter = context.getBean(Counter.class);
            for (boolean rollBack : List.of(false, true)) {
                outer(context).executeWithoutResult(status -> {
                    counter.increment(() -> counter.increment(() -> {}));
                    counter.increment(() -> {});
                    assertThat(isFree("counter")).isFalse();
                    if (rollBack) {
                        status.setRollbackOnly();
                    }
                });
                assertThat(isFree("counter")).isTrue();
                assertThat(counter.value()).isEqualTo(3);
            }
        });
    }

    @Test
    void aTransactionDoesNotWaitForAHoldThatItKeeps() {
        application.run(context -> {
            Counter counter = context.getBean(Counter.class);
            outer(context).executeWithoutResult(status -> {
                counter.withTheOnlyPermit();
                counter.withTheOnlyPermit();
            });
            outer(context).executeWithoutResult(status -> {
                counter.incrementThen(CompletableFuture.completedFuture(1)).join();
                counter.incrementThen(CompletableFuture.completedFuture(2)).join();
                assertThat(isFree("counter")).isFalse();
                status.setRollbackOnly();
            });
            assertThat(counter.value()).isZero();
            assertThat(isFree("counter")).isTrue();
        });
    }

    @Test
    void aFutureThatOutlastsTheTransactionKeepsItsLock() {
        application.run(context -> {
            CompletableFuture<Integer> work = new CompletableFuture<>();
            CompletableFuture<Integer> result = outer(context)
                    .execute(status -> context.getBean(Counter.class).incrementThen(work));
            assertThat(isFree("counter")).isFalse();
            work.complete(1);
            assertThat(result.get()).isEqualTo(1);
            assertThat(isFree("counter")).isTrue();
        });
    }

    @Test
    void aLostHoldRollsBackItsOwnTransactionOrTheOuterOne() {
        application.withPropertyValues("holdfast.lease=3s").run(context -> {
            Counter counter = context.getBean(Counter.class);
            assertThatThrownBy(() -> counter.increment(() -> revoke(CurrentHold.get())))
                    .isInstanceOf(LockLostException.class);
            assertThatThrownBy(() -> outer(context).executeWithoutResult(status -> revoke(counter.increment(() -> {}))))
                    .isInstanceOf(LockLostException.class);
            assertThat(counter.value()).isZero();
            assertNoLocks();
        });
    }

    private static TransactionTemplate outer(ApplicationContext context) {
        return new TransactionTemplate(context.getBean(JdbcTransactionManager.class));
    }
}
