package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.spi.LockStore;
import dev.holdfast.store.StoreConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A read that a session sends again and again. Callers who need a fresh answer share one. It runs in the engine loop. */
final class RepeatedRead<T extends @Nullable Object> {
    /** Takes each answer. */
    interface Handler<T extends @Nullable Object> {
        /** If this throws a {@link LockException}, the read counts as failed. */
        void answered(T value, long sentAt);

        void failed(LockException cause);
    }

    private final StoreConnection connection;
    private final Function<LockStore, CompletableFuture<T>> read;
    private final Handler<T> handler;
    private List<Runnable> waiting = new ArrayList<>();
    private int unanswered;
    private int pauses;
    private boolean paused;

    RepeatedRead(StoreConnection connection, Function<LockStore, CompletableFuture<T>> read, Handler<T> handler) {
        this.connection = connection;
        this.read = read;
        this.handler = handler;
    }

    /** Runs {@code then} once the handler has had the answer to a read that was sent after this call. */
    void refresh(Runnable then) {
        waiting.add(then);
        retry();
    }

    /** Reads for the callers who wait, unless a read is unanswered. */
    void retry() {
        if (!waiting.isEmpty()) {
            sendIfIdle();
        }
    }

    void sendIfIdle() {
        if (unanswered == 0) {
            send();
        }
    }

    void send() {
        if (paused) {
            return;
        }
        List<Runnable> callers = waiting;
        waiting = new ArrayList<>();
        unanswered++;
        long sentAt = connection.scheduler().nanoTime();
        int pausesBefore = pauses;
        connection.<T>request(read, (value, failure) -> {
            unanswered--;
            if (pauses != pausesBefore) {
                waiting.addAll(callers);
                retry();
            } else if (deliver(value, failure, sentAt)) {
                callers.forEach(Runnable::run);
                retry();
            } else {
                waiting.addAll(callers);
            }
        });
    }

    private boolean deliver(T value, @Nullable LockException failure, long sentAt) {
        try {
            if (failure != null) {
                throw failure;
            }
            handler.answered(value, sentAt);
            return true;
        } catch (LockException e) {
            handler.failed(e);
            return false;
        }
    }

    /** Discards the answers that are on their way, and sends nothing until {@link #resume}. */
    void pause() {
        pauses++;
        paused = true;
    }

    void resume() {
        paused = false;
        send();
    }
}
