package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** An application on a store of its own, and a rival client that stands for another node. */
@Timeout(120)
abstract class SpringCase {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final String url = "mem:" + UUID.randomUUID();
    final LockClient rival = LockClient.connect(url + "?close-wait=0");
    private final ExecutorService threads = Executors.newCachedThreadPool();

    ApplicationContextRunner application(Class<?>... beans) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, HoldfastAutoConfiguration.class))
                .withPropertyValues("holdfast.url=" + url)
                .withUserConfiguration(beans);
    }

    Hold rivalTakes(String name) {
        return rival.lock(name).acquireAsync(PATIENCE).join();
    }

    boolean isFree(String name) {
        Optional<Hold> hold = rival.lock(name).tryAcquire();
        hold.ifPresent(Hold::close);
        return hold.isPresent();
    }

    void assertNoLocks() {
        until(() -> rival.list("").isEmpty());
    }

    /** Takes a hold from its owner, as an operator would. The application needs a short lease for this to be quick. */
    void revoke(Hold hold) {
        assertThat(rival.forceRelease(hold.name(), hold.token())).isTrue();
    }

    <T> CompletableFuture<T> inThread(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        threads.execute(() -> {
            try {
                result.complete(work.call());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    static void untilWaiters(ApplicationContext context, int count) {
        LockClient client = context.getBean(LockClient.class);
        until(() -> client.status().get(0).waiters() == count);
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(5))
                .atMost(PATIENCE)
                .until(condition);
    }

    @AfterEach
    void closeRival() {
        threads.shutdownNow();
        rival.close();
    }
}
