package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.spring.call.RunningCalls;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** The same job under {@code @RunOnce}, and under ShedLock's own annotation through the adapter. */
class ScheduledJobTest extends SpringCase {
    @EnableScheduling
    @EnableSchedulerLock(defaultLockAtMostFor = "1h")
    static class Scheduling {
        @Bean
        LockProvider lockProvider(LockClient client) {
            return new HoldfastLockProvider(client);
        }
    }

    record Work(AtomicInteger runs, CompletableFuture<Void> finish) {
        void run() {
            runs.incrementAndGet();
            finish.join();
        }
    }

    static class WithRunOnce {
        private final Work work;

        WithRunOnce(Work work) {
            this.work = work;
        }

        @Scheduled(fixedDelay = 5)
        @RunOnce(name = "report", atLeast = "1h")
        void report() {
            CurrentHold.get().ensureValid();
            work.run();
        }
    }

    static class WithShedLock {
        private final Work work;

        WithShedLock(Work work) {
            this.work = work;
        }

        @Scheduled(fixedDelay = 5)
        @SchedulerLock(name = "report", lockAtLeastFor = "1h")
        void report() {
            LockAssert.assertLocked();
            work.run();
        }
    }

    private final Work work = new Work(new AtomicInteger(), new CompletableFuture<>());

    @ParameterizedTest
    @ValueSource(classes = {WithRunOnce.class, WithShedLock.class})
    void ofTwoNodesOneRunsTheJobOnceInItsPeriod(Class<?> job) {
        work.finish().complete(null);
        node(job)
                .run(first -> node(job).run(second -> {
                    until(() -> firings(first.getBean(ThreadPoolTaskScheduler.class)) > 10
                            && firings(second.getBean(ThreadPoolTaskScheduler.class)) > 10);
                    assertThat(work.runs()).hasValue(1);
                }));
    }

    @ParameterizedTest
    @ValueSource(classes = {WithRunOnce.class, WithShedLock.class})
    void aJobThatRunsAtShutdownKeepsItsLockAndThenReleasesIt(Class<?> job) {
        node(job).withPropertyValues("holdfast.close-wait=0").run(context -> {
            RunningCalls calls = context.getBean(RunningCalls.class);
            until(() -> work.runs().get() == 1);
            CompletableFuture<Object> closed = inThread(Executors.callable(context::close));
            until(() -> !calls.isRunning());
            assertThat(isFree("report")).isFalse();
            assertThat(closed).isNotDone();
            work.finish().complete(null);
            closed.get();
            assertThat(isFree("report")).isTrue();
        });
    }

    private ApplicationContextRunner node(Class<?> job) {
        return application(Scheduling.class, job, ThreadPoolTaskScheduler.class).withBean(Work.class, () -> work);
    }

    private static long firings(ThreadPoolTaskScheduler scheduler) {
        return scheduler.getScheduledThreadPoolExecutor().getCompletedTaskCount();
    }
}
