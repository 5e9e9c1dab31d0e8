package dev.holdfast.etcd;

import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.options.WatchOption;
import io.etcd.jetcd.watch.WatchEvent;
import io.etcd.jetcd.watch.WatchResponse;
import io.grpc.Context;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The watch that keeps a {@link QueueCopy} of one name, which grants this client's waiting claims with no request.
 *
 * <p>The watch starts at the present, since etcd serves one from the past up to 100 ms late, and the queue is read once it
 * is open. A watch that fails is never resumed, since jetcd can then skip events: the engine's next re-check starts
 * another. One whose copy breaks is replaced at once. jetcd and the listener are called with no lock held.
 */
final class WatchedQueue {
    private static final WatchOption FROM_NOW = WatchOption.builder()
            .isPrefix(true)
            .withCreateNotify(true)
            .withRequireLeader(true)
            .build();

    /** jetcd goes on using a watch's stream after it has called the listener, so the listener must not close it. */
    private static final Executor SOON = Timers::execute;

    private final Name name;
    private final Connection connection;
    private final Layout layout;
    private final LockStore.Listener listener;
    private final Map<String, Ahead> waiting = new HashMap<>();
    private @Nullable Feed feed;
    private boolean used;

    WatchedQueue(Name name, Connection connection, Layout layout, LockStore.Listener listener) {
        this.name = name;
        this.connection = connection;
        this.layout = layout;
        this.listener = listener;
    }

    synchronized void add(String claimId, Ahead ahead) {
        waiting.putIfAbsent(claimId, ahead);
        used = true;
    }

    synchronized boolean remove(String claimId) {
        return waiting.remove(claimId) != null;
    }

    /** Whether nobody waits now, nor, unless {@code atOnce}, has begun to since the last call. */
    synchronized boolean isIdle(boolean atOnce) {
        boolean idle = waiting.isEmpty() && (atOnce || !used);
        used = false;
        return idle;
    }

    /** Starts a watch if there are waiters and none is running, and grants those that its copy already allows. */
    void follow() {
        List<Runnable> notices = new ArrayList<>();
        synchronized (this) {
            if (feed != null) {
                feed.reconsider(notices);
            } else {
                begin(notices);
            }
        }
        notices.forEach(Runnable::run);
    }

    synchronized void stop() {
        if (feed != null) {
            feed.end();
        }
    }

    private void begin(List<Runnable> notices) {
        if (!waiting.isEmpty()) {
            feed = new Feed();
            notices.add(feed::open);
        }
    }

    private final class Feed implements Watch.Listener {
        /**
         * When the server cancels a watch, jetcd half-closes its stream and forgets it, and etcd keeps such a stream
         * open. Cancelling this ends it.
         */
        private final Context.CancellableContext stream = Context.ROOT.withCancellation();

        private final CompletableFuture<Watch.Watcher> watcher = new CompletableFuture<>();
        private final List<WatchEvent> events = new ArrayList<>();

        /** Null until the first read is answered. */
        private @Nullable QueueCopy copy;

        void open() {
            try {
                stream.run(() -> watcher.complete(
                        connection.client().getWatchClient().watch(layout.queue(name), FROM_NOW, this)));
            } catch (RuntimeException clientClosed) {
                end();
            }
        }

        void end() {
            synchronized (WatchedQueue.this) {
                if (feed != this) {
                    return;
                }
                feed = null;
            }
            var _ = watcher.thenAcceptAsync(
                    open -> {
                        try (stream) {
                            open.close();
                        }
                    },
                    SOON);
        }

        @Override
        public void onNext(WatchResponse response) {
            if (!response.isCreatedNotify()) {
                // A grant can run the application's code, whose own gRPC calls must not end with this watch.
                Context.ROOT.run(() -> advance(null, response.getEvents()));
                return;
            }
            var _ = connection.get(layout.queue(name), Queues.PREFIX).whenComplete((read, failure) -> {
                if (failure == null) {
                    Context.ROOT.run(() -> advance(read, List.of()));
                } else {
                    end();
                }
            });
        }

        @Override
        public void onError(Throwable failure) {
            end();
        }

        @Override
        public void onCompleted() {
            end();
        }

        void reconsider(List<Runnable> notices) {
            if (copy != null) {
                copy.reconsider();
                decide(copy, notices);
            }
        }

        private void advance(@Nullable GetResponse read, List<WatchEvent> heard) {
            List<Runnable> notices = new ArrayList<>();
            synchronized (WatchedQueue.this) {
                if (feed != this) {
                    return;
                }
                events.addAll(heard);
                if (read != null && copy == null) {
                    long readAt = read.getHeader().getRevision();
                    copy = new QueueCopy(layout.entries(name, read.getKvs()), readAt, waiting, listener);
                }
                if (copy != null) {
                    for (WatchEvent event : events) {
                        KeyValue key = event.getKeyValue();
                        Entry entry = event.getEventType() == WatchEvent.EventType.PUT ? layout.entry(name, key) : null;
                        copy.apply(key.getModRevision(), key.getKey(), entry, notices);
                    }
                    events.clear();
                    decide(copy, notices);
                }
            }
            notices.forEach(Runnable::run);
        }

        private void decide(QueueCopy current, List<Runnable> notices) {
            current.decide(notices);
            if (current.isBroken()) {
                end();
                begin(notices);
            }
        }
    }
}
