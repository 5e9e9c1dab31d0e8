package dev.holdfast.runtime;

import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Time, threads and chance, as the engine sees them. Tests put a simulation in its place. No method but the waits blocks. */
public interface Scheduler {
    /** The monotonic clock. */
    long nanoTime();

    /** Runs a short task of the engine's on the engine thread, after a delay. Running the result cancels it. */
    Runnable schedule(long delayNanos, Runnable task);

    /** Runs a short task on the engine thread, now. Once the scheduler is closed, the caller runs it. It may run twice. */
    void execute(Runnable task);

    /** Runs a task that may block, or run user code. */
    void callback(Runnable task);

    /** Blocks until a future is done or the time is up, keeping an interrupt for later. Says whether it is done. */
    boolean await(CompletableFuture<?> future, long nanos);

    /** Keeps the thread awake until a condition holds, for a time that is too short to park for. */
    void spinUntil(BooleanSupplier condition, long nanos);

    /** Random bits, for jitter. */
    long random();

    /** Ends the threads, once the callbacks that are queued have run. */
    void close();

    /** Blocks for work that runs another library's code, whose thread-locals must not stay on the caller's thread. */
    default <T> T callApart(Supplier<T> work) {
        return work.get();
    }

    /** Blocks, keeping an interrupt for later. */
    default void sleep(long nanos) {
        await(new CompletableFuture<>(), nanos);
    }

    /** Sixteen random hexadecimal digits, good enough for ids that never collide. */
    default String newId() {
        return HexFormat.of().toHexDigits(random());
    }
}
