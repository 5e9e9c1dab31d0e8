package dev.holdfast.etcd;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Ends the records that this client wrote on time. A lease counts whole seconds, so a record of 4.5 s is written again
 * after 0.5 s, on a lease of 4 s. And every lease starts again at an election, so the record is deleted at its end.
 */
final class RecordTimer {
    /** The most records that wait for their deletion. Any others end with their leases. */
    private static final int CAPACITY = 10_000;

    private static final long CLOSE_MILLIS = 1500;

    private final Set<CompletableFuture<?>> shortenings = ConcurrentHashMap.newKeySet();
    private final Set<CompletableFuture<?>> deletions = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /**
     * Takes on a record that was just written.
     *
     * @param shorten gives that version of the record a life of whole seconds, where zero deletes it
     */
    void schedule(Duration life, Function<Duration, CompletableFuture<Boolean>> shorten) {
        int fraction = life.toNanosPart();
        if (fraction > 0) {
            CompletableFuture<Boolean> done = Timers.completeOnTimeout(
                            new CompletableFuture<Duration>(), life.minusNanos(fraction), fraction)
                    .thenCompose(shorten);
            track(done, shortenings);
        } else if (deletions.size() < CAPACITY) {
            CompletableFuture<Duration> due = Timers.completeOnTimeout(
                    new CompletableFuture<Duration>(), Duration.ZERO, NANOSECONDS.convert(life));
            var _ = due.thenCompose(shorten);
            track(due, deletions);
            if (closed) {
                due.cancel(false);
            }
        }
    }

    /** Waits for the fractions of a second, so that a process which runs a job and exits leaves the exact period behind. */
    void close() {
        closed = true;
        deletions.forEach(due -> due.cancel(false));
        CompletableFuture.allOf(shortenings.toArray(CompletableFuture<?>[]::new))
                .handle((done, failure) -> true)
                .completeOnTimeout(false, CLOSE_MILLIS, MILLISECONDS)
                .join();
    }

    @SuppressWarnings("UndefinedEquals") // A future is known by its identity.
    private static void track(CompletableFuture<?> step, Set<CompletableFuture<?>> pending) {
        pending.add(step);
        var _ = step.whenComplete((result, failure) -> pending.remove(step));
    }
}
