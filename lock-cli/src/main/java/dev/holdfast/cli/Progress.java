package dev.holdfast.cli;

import java.time.Duration;
import java.util.function.Supplier;

/**
 * Says what a slow step is doing, on standard error: after two seconds, then at growing intervals. A quick step prints
 * nothing.
 */
final class Progress {
    private static final long FIRST_MILLIS = 2_000;
    private static final long LONGEST_MILLIS = 60_000;

    private Progress() {}

    static <T, E extends Exception> T during(String doing, Step<T, E> step) throws E {
        return during(() -> doing, step);
    }

    static <T, E extends Exception> T during(Supplier<String> doing, Step<T, E> step) throws E {
        Thread reporter = new Thread(() -> report(doing), "holdfast-progress");
        reporter.setDaemon(true);
        reporter.start();
        try {
            return step.run();
        } finally {
            reporter.interrupt();
        }
    }

    private static void report(Supplier<String> doing) {
        long start = System.nanoTime();
        try {
            for (long pause = FIRST_MILLIS; ; pause = Math.min(pause * 2, LONGEST_MILLIS)) {
                Thread.sleep(pause);
                Terminal.note(doing.get() + " (" + Terminal.brief(Duration.ofNanos(System.nanoTime() - start)) + ")");
            }
        } catch (InterruptedException stepEnded) {
            Thread.currentThread().interrupt();
        }
    }

    interface Step<T, E extends Exception> {
        T run() throws E;
    }
}
