package dev.holdfast.runtime;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Real time and threads: one {@link EngineThread}, and a {@link CallbackPool}. */
public final class ThreadScheduler implements Scheduler {
    private final SecureRandom ids = new SecureRandom();
    private final EngineThread engine = new EngineThread(daemons("holdfast-engine"));
    private final CallbackPool callbacks = new CallbackPool(engine, daemons("holdfast-callback"));

    static {
        startTheJdksTimer();
    }

    /** Starts the engine thread. */
    public ThreadScheduler() {}

    /**
     * The thread behind {@link CompletableFuture#orTimeout} never ends, and keeps the context class loader of its first
     * user. That must not be a store in a web application, which could then never be unloaded.
     */
    private static void startTheJdksTimer() {
        Thread self = Thread.currentThread();
        ClassLoader own = self.getContextClassLoader();
        try {
            self.setContextClassLoader(ClassLoader.getSystemClassLoader());
            new CompletableFuture<Boolean>().orTimeout(1, TimeUnit.SECONDS).complete(true);
        } finally {
            self.setContextClassLoader(own);
        }
    }

    private static ThreadFactory daemons(String name) {
        return Thread.ofPlatform()
                .name(name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .factory();
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        return engine.schedule(delayNanos, task);
    }

    @Override
    public void execute(Runnable task) {
        engine.execute(task);
    }

    @Override
    public void callback(Runnable task) {
        callbacks.execute(task);
    }

    @Override
    public boolean await(CompletableFuture<?> future, long nanos) {
        long deadline = System.nanoTime() + nanos;
        boolean interrupted = false;
        while (!future.isDone() && deadline - System.nanoTime() > 0) {
            try {
                future.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (ExecutionException | CancellationException | TimeoutException e) {
                break;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return future.isDone();
    }

    /** The work has a thread of its own, and gets the caller's interrupts. */
    @Override
    public <T> T callApart(Supplier<T> work) {
        FutureTask<T> task = new FutureTask<>(work::get);
        Thread thread = daemons("holdfast-connection").newThread(task);
        boolean interrupted = Thread.interrupted();
        if (interrupted) {
            thread.interrupt();
        }
        thread.start();
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
                thread.interrupt();
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        if (task.state() == Future.State.SUCCESS) {
            return task.resultNow();
        }
        if (task.exceptionNow() instanceof Error error) {
            throw error;
        }
        throw Futures.rethrown(task.exceptionNow());
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // Nothing depends on the yield but speed.
    public void spinUntil(BooleanSupplier condition, long nanos) {
        long deadline = System.nanoTime() + nanos;
        while (!condition.getAsBoolean() && System.nanoTime() - deadline < 0) {
            // The thread that is awaited may need this very core.
            Thread.yield();
        }
    }

    @Override
    public long random() {
        return ThreadLocalRandom.current().nextLong();
    }

    @Override
    public String newId() {
        return HexFormat.of().toHexDigits(ids.nextLong());
    }

    @Override
    public void close() {
        callbacks.close();
        engine.close();
    }
}
