package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.spi.LockStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A read that a session sends again and again. Callers who need a fresh answer share one. It runs inside the guard. */
final class RepeatedRead<T extends @Nullable Object> {
    /** Takes each answer. */
    interface Handler<T extends @Nullable Object> {
        /** If this throws a {@link LockException}, the read counts as failed. */
        void answered(T value, long sentAt);

        void failed(LockException cause);
    }

    private final Link link;
    private final Guard guard;
    private final Function<LockStore, CompletableFuture<T>> read;
    private final Handler<T> handler;
    private List<Runnable> waiting = new ArrayList<>();
    private int unanswered;
    private int pauses;
    private boolean paused;

    RepeatedRead(Link link, Guard guard, Function<LockStore, CompletableFuture<T>> read, Handler<T> handler) {
        this.link = link;
        this.guard = guard;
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
        long sentAt = link.scheduler.nanoTime();
        int pausesBefore = pauses;
        guard.later(() -> Stages.<T>onDone(
                link.<T>call(read),
                (value, error) -> guard.run(() -> {
                    unanswered--;
                    if (pauses != pausesBefore) {
                        waiting.addAll(callers);
                        retry();
                    } else if (deliver(value, error, sentAt)) {
                        callers.forEach(Runnable::run);
                        retry();
                    } else {
                        waiting.addAll(callers);
                    }
                })));
    }

    private boolean deliver(T value, @Nullable Throwable error, long sentAt) {
        try {
            if (error != null) {
                throw link.failure(error);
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
