package dev.holdfast.engine;

import static org.awaitility.Awaitility.await;

import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A base for examples that need real threads, on the in-process store. */
@Timeout(60)
abstract class ThreadedTest {
    static final Duration LONG = Duration.ofSeconds(30);

    private final String url = "mem:" + UUID.randomUUID();
    final LockClient client =
            LockClient.builder().url(url).set("holdfast.close-wait", "0").build();
    final LockClient rival =
            LockClient.builder().url(url).set("holdfast.close-wait", "0").build();

    @AfterEach
    void close() {
        Thread.interrupted();
        client.close();
        rival.close();
    }

    /** A call on a thread of its own. */
    static final class Call<T> {
        final Thread thread;
        private final FutureTask<T> task;

        /** Returns once the call has parked or ended. */
        Call(Callable<T> call) {
            task = new FutureTask<>(call);
            thread = new Thread(task);
            thread.setDaemon(true);
            thread.start();
            until(() -> thread.getState() != Thread.State.RUNNABLE);
        }

        T result() throws Exception {
            return task.get();
        }
    }

    static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .atMost(LONG)
                .until(condition);
    }

    void untilWaiting() {
        until(() -> client.status().get(0).waiters() > 0);
    }

    boolean isHeld(String name) {
        return rival.inspect(name).isPresent();
    }
}
