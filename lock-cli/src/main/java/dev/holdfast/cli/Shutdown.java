package dev.holdfast.cli;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Turns SIGINT, SIGTERM and SIGHUP into an interrupt of the main thread, so that a command cleans up in its own
 * {@code finally} blocks. The JVM then exits with 128 plus the signal's number.
 */
final class Shutdown {
    private static final long CLEAN_UP_SECONDS = 5;
    private static final CompletableFuture<Boolean> FINISHED = new CompletableFuture<>();

    private static volatile boolean requested;
    private static volatile boolean patient;

    private Shutdown() {}

    static void install() {
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            requested = true;
            main.interrupt();
            FINISHED.copy()
                    .completeOnTimeout(false, CLEAN_UP_SECONDS, TimeUnit.SECONDS)
                    .join();
            if (patient) {
                FINISHED.join();
            }
        }));
    }

    /** From now on, a signal waits for the command's clean-up however long it takes. */
    static void awaitCleanUp() throws InterruptedException {
        patient = true;
        if (requested) {
            throw new InterruptedException();
        }
    }

    static boolean requested() {
        return requested;
    }

    /** Ends the JVM without waiting for the threads and hooks of the stores' client libraries. */
    static void finish(int code) {
        Terminal.OUT.flush();
        FINISHED.complete(true);
        if (!requested) {
            GrpcThreads.end();
            Runtime.getRuntime().halt(code);
        }
    }
}
