package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Waiting, with bounds that the system property {@code tck.scale} multiplies. */
final class Time {
    private static final double SCALE = Double.parseDouble(System.getProperty("tck.scale", "1"));

    /** How long to wait for something that must happen, where no rule says how soon. */
    static final Duration PATIENCE = scaled(25_000);

    /** What a loaded machine may add to a bound that a rule states. */
    static final Duration SLACK = scaled(2000);

    /** A wait that is meant to run out. */
    static final Duration BRIEF = scaled(300);

    /** A wait that outlasts its check. */
    static final Duration ENDLESS = Duration.ofMinutes(30);

    private Time() {}

    static Duration scaled(long millis) {
        return Duration.ofMillis(Math.round(millis * SCALE));
    }

    static Duration since(long start) {
        return Duration.ofNanos(System.nanoTime() - start);
    }

    static void assertWithin(Duration bound, long start, String what) {
        assertThat(since(start)).as("time until " + what).isLessThan(bound.plus(SLACK));
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        for (long pause = 5; !condition.call(); pause = Math.min(pause * 2, 100)) {
            if (since(start).compareTo(PATIENCE) > 0) {
                throw new AssertionError("Waited " + PATIENCE.toSeconds() + " s in vain until " + what);
            }
            Thread.sleep(pause);
        }
    }

    /** Fails as soon as {@code condition} is false during {@code period}. */
    static void throughout(Duration period, String what, Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        do {
            Thread.sleep(Math.max(10, period.toMillis() / 12));
            assertThat(condition.call())
                    .as("%s, after %d ms", what, since(start).toMillis())
                    .isTrue();
        } while (since(start).compareTo(period) < 0);
    }

    /** The future's value. Its own exception is thrown as it is. */
    static <T extends @Nullable Object> T get(CompletableFuture<T> future) throws Exception {
        return get(future, PATIENCE);
    }

    static <T extends @Nullable Object> T get(CompletableFuture<T> future, Duration limit) throws Exception {
        try {
            return future.get(limit.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new AssertionError("Waited " + limit.toSeconds() + " s in vain for a result", e);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof Exception cause ? cause : e;
        }
    }

    static void getAll(List<? extends CompletableFuture<?>> futures) throws Exception {
        for (CompletableFuture<?> future : futures) {
            get(future, PATIENCE.multipliedBy(3));
        }
    }

    /** Runs a task on a new daemon thread. */
    static <T extends @Nullable Object> Task<T> spawn(Callable<T> body) {
        Task<T> task = new Task<>(body);
        task.thread.start();
        return task;
    }

    /** A thread and its result. */
    static final class Task<T extends @Nullable Object> extends CompletableFuture<T> {
        final Thread thread;

        private Task(Callable<T> body) {
            thread = new Thread(
                    () -> {
                        try {
                            complete(body.call());
                        } catch (Throwable failure) {
                            completeExceptionally(failure);
                        }
                    },
                    "tck-task");
            thread.setDaemon(true);
        }
    }
}
