package dev.holdfast.bench;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes one kind of lock through one client. */
@FunctionalInterface
interface Locker {
    /** Returns what releases the lock, or null if a single attempt found it busy. Most kinds take one name. */
    @Nullable
    AutoCloseable acquire(List<String> names) throws Exception;

    static Locker locking(Function<String, ? extends Lock> locks) {
        return names -> {
            Lock lock = locks.apply(names.get(0));
            lock.lock();
            return lock::unlock;
        };
    }

    static Locker trying(Function<String, ? extends Lock> locks) {
        return names -> {
            Lock lock = locks.apply(names.get(0));
            return lock.tryLock() ? lock::unlock : null;
        };
    }

    /** Starts every acquire before it waits for one, and likewise every release. */
    static <T> Locker pipelining(
            Function<String, CompletableFuture<T>> acquire, Function<T, CompletableFuture<?>> release) {
        return names -> {
            List<CompletableFuture<T>> asked = names.stream().map(acquire).toList();
            List<T> held = asked.stream().map(CompletableFuture::join).toList();
            return () -> CompletableFuture.allOf(held.stream().map(release).toArray(CompletableFuture<?>[]::new))
                    .join();
        };
    }
}
