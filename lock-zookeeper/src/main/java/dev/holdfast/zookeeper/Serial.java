package dev.holdfast.zookeeper;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks one at a time, in order, with no thread of its own: a caller that finds it idle runs its own task and any
 * that arrive meanwhile. All of a store's state is confined to it, so nothing locks and nothing hops threads.
 */
final class Serial implements Executor {
    private static final System.Logger LOG = System.getLogger(Serial.class.getName());

    private final ConcurrentLinkedQueue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger unfinished = new AtomicInteger();

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        if (unfinished.getAndIncrement() == 0) {
            do {
                try {
                    tasks.remove().run();
                } catch (RuntimeException | Error e) {
                    LOG.log(System.Logger.Level.ERROR, "A task of the ZooKeeper store failed", e);
                }
            } while (unfinished.decrementAndGet() > 0);
        }
    }

    /** Starts some work here. The result fails with the work's own exception, not a wrapper. */
    <T extends @Nullable Object> CompletableFuture<T> submit(Supplier<CompletableFuture<T>> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        execute(() -> {
            try {
                Futures.then(work.get(), result::complete, result::completeExceptionally);
            } catch (RuntimeException e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }
}
