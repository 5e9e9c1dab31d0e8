package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;

class ShutdownTest extends SpringCase {
    static class Jobs {
        @Locked(value = "#name", waitFor = "1h")
        boolean run(String name, Callable<Boolean> body) throws Exception {
            return body.call();
        }

        @Locked(value = "#name", waitFor = "1h")
        CompletableFuture<Boolean> start(String name, CompletableFuture<Boolean> work) {
            return work;
        }
    }

    record Farewell(Jobs jobs, CompletableFuture<Boolean> locked) implements DisposableBean {
        @Override
        public void destroy() throws Exception {
            locked.complete(jobs.run("farewell", () -> CurrentHold.get().isValid()));
        }
    }

    /** With no close-wait, only the order of the shutdown can keep a hold valid. */
    private final ApplicationContextRunner application =
            application(Jobs.class).withPropertyValues("holdfast.close-wait=0");

    private final CompletableFuture<Boolean> finish = new CompletableFuture<>();

    @Test
    void waitersFailAndRunningBodiesReleaseBeforeAnyBeanIsDestroyed() {
        List<Boolean> freeAtDestruction = new CopyOnWriteArrayList<>();
        DisposableBean connection = () -> freeAtDestruction.addAll(List.of(isFree("blocking"), isFree("future")));
        application.withBean(DisposableBean.class, () -> connection).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            Hold needed = rivalTakes("nested");
            CompletableFuture<Boolean> futureWork = new CompletableFuture<>();
            CompletableFuture<Boolean> future = jobs.start("future", futureWork);
            CompletableFuture<Boolean> blocking =
                    inThread(() -> jobs.run("blocking", () -> jobs.run("nested", finish::get)));
            until(() -> rival.inspect("blocking").isPresent() && futureWork.getNumberOfDependents() > 0);
            untilWaiters(context, 1);
            List<CompletableFuture<Boolean>> waiters =
                    List.of(inThread(() -> jobs.run("future", () -> true)), jobs.start("future", finish));
            untilWaiters(context, 3);

            CompletableFuture<Object> closed = close(context);
            for (CompletableFuture<Boolean> waiter : waiters) {
                assertThatThrownBy(waiter::get).hasMessageContaining("shutting down");
            }
            needed.close();
            finish.complete(true);
            assertThat(blocking.get()).isTrue();
            assertThat(isFree("future")).isFalse();
            assertThat(closed).isNotDone();
            futureWork.complete(true);
            closed.get();
            assertThat(future.get()).isTrue();
            assertThat(freeAtDestruction).containsExactly(true, true);
        });
    }

    @Test
    void aBodyThatNeverEndsDelaysShutdownOnlyForSpringsTimeout() {
        application
                .withConfiguration(AutoConfigurations.of(LifecycleAutoConfiguration.class))
                .withPropertyValues("spring.lifecycle.timeout-per-shutdown-phase=100ms")
                .run(context -> {
                    CompletableFuture<Boolean> stuck =
                            context.getBean(Jobs.class).start("job", finish);
                    until(() -> finish.getNumberOfDependents() > 0);
                    close(context).get();
                    finish.complete(true);
                    assertThatThrownBy(stuck::get).hasCauseInstanceOf(LockLostException.class);
                });
    }

    @Test
    void aBeanCanStillLockWhileItIsDestroyed() {
        application
                .withBean("locked", CompletableFuture.class, () -> finish)
                .withBean(Farewell.class)
                .run(context -> {});
        assertThat(finish).isCompletedWithValue(true);
    }

    @Test
    void callsWaitAgainAfterARestart() {
        application.run(context -> {
            context.stop();
            context.start();
            Hold held = rivalTakes("job");
            CompletableFuture<Boolean> waiter = context.getBean(Jobs.class).start("job", finish);
            untilWaiters(context, 1);
            held.close();
            finish.complete(true);
            assertThat(waiter.get()).isTrue();
        });
    }

    private CompletableFuture<Object> close(ConfigurableApplicationContext context) {
        return inThread(Executors.callable(context::close));
    }
}
