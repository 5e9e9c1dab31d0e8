package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

class FutureTest extends SpringCase {
    @EnableAsync
    static class Threads {
        @Bean
        Executor taskExecutor() {
            return new SimpleAsyncTaskExecutor("own-");
        }
    }

    @Aspect
    static class Audit {
        final List<String> calls = new CopyOnWriteArrayList<>();

        @Before("execution(* dev.holdfast.spring.FutureTest.Jobs.run(..))")
        void record(JoinPoint call) {
            calls.add(call.getSignature().getName());
        }
    }

    static class Jobs {
        @Locked(value = "#name", waitFor = "1m")
        CompletableFuture<String> run(String name, Function<Hold, CompletableFuture<String>> body) {
            return body.apply(CurrentHold.get());
        }

        @Locked(value = "'job'", waitFor = "0")
        CompletableFuture<String> atOnce() {
            return CompletableFuture.completedFuture("ran");
        }

        @Locked(value = "'job'", waitFor = "0", onBusy = Locked.OnBusy.SKIP)
        CompletionStage<Boolean> ifFree() {
            return CompletableFuture.completedStage(true);
        }

        @Async
        @Locked(value = "'job'", waitFor = "1m")
        Future<String> inBackground(CompletableFuture<String> work) {
            String thread = Thread.currentThread().getName();
            return work.thenApply(done -> thread);
        }

        @Async
        @Locked("'job'")
        void forget(Runnable body) {
            body.run();
        }
    }

    private final CompletableFuture<Hold> started = new CompletableFuture<>();
    private final CompletableFuture<String> work = new CompletableFuture<>();

    @Test
    void theLockLastsUntilTheFutureEndsAndCallsOfOneThreadExcludeEachOther() {
        application(Jobs.class).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            CompletableFuture<String> result = jobs.run("job", this::start);
            started.get();
            assertThatThrownBy(jobs.atOnce()::get).hasCauseInstanceOf(LockTimeoutException.class);
            assertThat(jobs.ifFree().toCompletableFuture().get()).isFalse();
            work.complete("done");
            assertThat(result.get()).isEqualTo("done");
            assertThat(isFree("job")).isTrue();
        });
    }

    @Test
    void everyFailureArrivesInTheFutureAndReleases() {
        application(Jobs.class).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            IOException failure = new IOException("disk full");
            assertThatThrownBy(jobs.run("job", hold -> CompletableFuture.failedFuture(failure))::get)
                    .hasCause(failure);
            assertThatThrownBy(jobs.run("job", hold -> {
                        throw new ArithmeticException();
                    })::get)
                    .hasCauseInstanceOf(ArithmeticException.class);
            assertThatThrownBy(jobs.run(null, this::start)::get).hasCauseInstanceOf(IllegalArgumentException.class);
            assertThat(started).isNotDone();
            assertThat(isFree("job")).isTrue();
        });
    }

    @Test
    void cancellingAWaitWithdrawsIt() {
        application(Jobs.class).run(context -> {
            Hold held = rivalTakes("job");
            CompletableFuture<String> result = context.getBean(Jobs.class).run("job", this::start);
            untilWaiters(context, 1);
            result.cancel(false);
            untilWaiters(context, 0);
            held.close();
            assertNoLocks();
            assertThat(started).isNotDone();
        });
    }

    @Test
    void cancellingStartedWorkKeepsTheLockUntilItEnds() {
        application(Jobs.class).run(context -> {
            CompletableFuture<String> result = context.getBean(Jobs.class).run("job", this::start);
            started.get();
            result.cancel(true);
            assertThat(isFree("job")).isFalse();
            work.complete("done");
            assertNoLocks();
        });
    }

    @Test
    void aLossFailsTheFuture() {
        application(Jobs.class).withPropertyValues("holdfast.lease=3s").run(context -> {
            CompletableFuture<String> result = context.getBean(Jobs.class).run("job", this::start);
            revoke(started.get());
            work.complete("done");
            assertThatThrownBy(result::get).hasCauseInstanceOf(LockLostException.class);
        });
    }

    @Test
    void anAsyncMethodRunsLockedOnItsOwnExecutor() {
        application(Threads.class, Jobs.class).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            Hold held = rivalTakes("job");
            Future<String> thread = jobs.inBackground(work);
            untilWaiters(context, 1);
            held.close();
            until(() -> work.getNumberOfDependents() > 0);
            assertThat(isFree("job")).isFalse();
            work.complete("done");
            assertThat(thread.get()).startsWith("own-");

            CompletableFuture<Boolean> freeInBody = new CompletableFuture<>();
            jobs.forget(() -> freeInBody.complete(isFree("job")));
            assertThat(freeInBody.get()).isFalse();
        });
    }

    @Test
    void otherAspectsStillWorkWhenTheBodyStartsOnAnotherThread() {
        application(Audit.class, Jobs.class).run(context -> {
            Hold held = rivalTakes("job");
            CompletableFuture<String> result = context.getBean(Jobs.class).run("job", this::start);
            work.complete("done");
            held.close();
            assertThat(result.get()).isEqualTo("done");
            assertThat(context.getBean(Audit.class).calls).containsExactly("run");
        });
    }

    private CompletableFuture<String> start(Hold hold) {
        started.complete(hold);
        return work;
    }
}
