package dev.holdfast.jdbc;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One daemon thread that runs blocking JDBC calls in order. */
final class Lane implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Lane.class.getName());
    private static final long AWAKE_NANOS = TimeUnit.MICROSECONDS.toNanos(150);

    interface Call<T extends @Nullable Object> {
        T run() throws SQLException;
    }

    /** Work that nobody waits for, and that is done again later if it fails. */
    interface Chore {
        void run() throws SQLException;
    }

    private final StoreConfig config;
    private final ScheduledThreadPoolExecutor executor;
    private final AtomicLong submitted = new AtomicLong();
    private long ended;
    private boolean expectsCall;

    Lane(String role, StoreConfig config) {
        this.config = config;
        executor = new ScheduledThreadPoolExecutor(1, work -> thread(role + "-" + config.clientId(), work));
        executor.setRemoveOnCancelPolicy(true);
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    static Thread thread(String name, Runnable work) {
        Thread thread = new Thread(null, work, "holdfast-jdbc-" + name, 0, false);
        thread.setDaemon(true);
        return thread;
    }

    /** Runs a call, unless it has waited so long that the engine has given up on it. */
    <T extends @Nullable Object> CompletableFuture<T> call(Call<T> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        long deadline = System.nanoTime() + config.timeout().toNanos();
        try {
            executor.execute(() -> {
                try {
                    if (System.nanoTime() - deadline > 0) {
                        throw new LockUnavailableException(config + " is behind with its requests");
                    }
                    result.complete(call.run());
                } catch (SQLException e) {
                    result.completeExceptionally(Fault.explain(e, config, false));
                } catch (RuntimeException | Error e) {
                    result.completeExceptionally(e);
                }
                ended++;
                awaitExpectedCall();
            });
            submitted.incrementAndGet();
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(new LockUnavailableException("The connection to " + config + " is closed"));
        }
        return result;
    }

    /** Keeps the thread awake for a moment after the running call, since waking it costs as much as a statement. */
    void expectCall() {
        expectsCall = true;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Nothing depends on the yield but speed.
    private void awaitExpectedCall() {
        if (expectsCall) {
            expectsCall = false;
            long until = System.nanoTime() + AWAKE_NANOS;
            while (submitted.get() <= ended && System.nanoTime() - until < 0) {
                // The caller may be waiting for this very core.
                Thread.yield();
            }
        }
    }

    void execute(Chore chore) {
        Future<?> _ = schedule(chore, 0);
    }

    Future<?> schedule(Chore chore, long nanos) {
        try {
            return executor.schedule(() -> run(chore), nanos, TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedFuture(closed);
        }
    }

    void repeat(Chore chore, long nanos) {
        Future<?> _ = executor.scheduleWithFixedDelay(() -> run(chore), nanos, nanos, TimeUnit.NANOSECONDS);
    }

    /** Lets the calls that were made finish, and then ends the thread. */
    @Override
    public void close() {
        executor.shutdown();
    }

    private void run(Chore chore) {
        try {
            chore.run();
        } catch (SQLException e) {
            LOG.log(Level.DEBUG, () -> Fault.explain(e, config, false).getMessage());
        } catch (RuntimeException e) {
            LOG.log(Level.WARNING, "Background work on " + config + " failed", e);
        }
    }
}
