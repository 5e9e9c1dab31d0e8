package dev.holdfast.etcd;

import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Turn;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.options.WatchOption;
import io.etcd.jetcd.watch.WatchEvent;
import io.etcd.jetcd.watch.WatchResponse;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A copy of one name's queue, kept by a watch, which grants this client's waiting claims with no request.
 *
 * <p>The copy is always the queue as of one revision, so it shows both that the rivals are gone and that the waiter's own
 * key is not. The watch starts at the present, since etcd serves one from the past up to 100 ms late, and the queue is
 * read once it is open. A watch that breaks is never resumed, since jetcd can then skip events: the engine's next
 * re-check starts a new copy. jetcd and the listener are called with no lock held.
 */
final class WatchedQueue {
    private static final WatchOption FROM_NOW = WatchOption.builder()
            .isPrefix(true)
            .withCreateNotify(true)
            .withRequireLeader(true)
            .build();

    /** jetcd goes on using a watch's stream after it has called the listener, so the listener must not close it. */
    private static final Executor SOON = CompletableFuture.delayedExecutor(0, TimeUnit.SECONDS, Runnable::run);

    private final Name name;
    private final Connection connection;
    private final Layout layout;
    private final LockStore.Listener listener;
    private final Set<String> waiting = new HashSet<>();
    private @Nullable Copy copy;
    private boolean used;

    WatchedQueue(Name name, Connection connection, Layout layout, LockStore.Listener listener) {
        this.name = name;
        this.connection = connection;
        this.layout = layout;
        this.listener = listener;
    }

    synchronized void add(String claimId) {
        waiting.add(claimId);
        used = true;
    }

    synchronized boolean remove(String claimId) {
        return waiting.remove(claimId);
    }

    /** Whether nobody waits now, nor, unless {@code atOnce}, has begun to since the last call. */
    synchronized boolean isIdle(boolean atOnce) {
        boolean idle = waiting.isEmpty() && (atOnce || !used);
        used = false;
        return idle;
    }

    /** Starts a copy if there are waiters and none is running, and grants those that it already allows. */
    void follow() {
        List<Runnable> notices = new ArrayList<>();
        synchronized (this) {
            if (copy != null) {
                copy.decide(notices);
            } else if (!waiting.isEmpty()) {
                copy = new Copy();
                notices.add(copy::open);
            }
        }
        notices.forEach(Runnable::run);
    }

    void stop() {
        Copy running;
        synchronized (this) {
            running = copy;
        }
        if (running != null) {
            running.end();
        }
    }

    private final class Copy implements Watch.Listener {
        private final CompletableFuture<Watch.Watcher> watcher = new CompletableFuture<>();
        private final Map<ByteSequence, Entry> entries = new LinkedHashMap<>();
        private final List<WatchEvent> events = new ArrayList<>();

        /** The revision of the first read; 0 until it is answered. */
        private long readAt;

        void open() {
            try {
                watcher.complete(Connection.detached(
                        () -> connection.client().getWatchClient().watch(layout.queue(name), FROM_NOW, this)));
            } catch (RuntimeException clientClosed) {
                end();
            }
        }

        void end() {
            synchronized (WatchedQueue.this) {
                if (copy != this) {
                    return;
                }
                copy = null;
            }
            var unused = watcher.thenAcceptAsync(Watch.Watcher::close, SOON);
        }

        @Override
        public void onNext(WatchResponse response) {
            if (!response.isCreatedNotify()) {
                advance(null, response.getEvents());
                return;
            }
            var unused = connection.get(layout.queue(name), Queues.PREFIX).whenComplete((read, failure) -> {
                if (failure == null) {
                    advance(read, List.of());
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

        private void advance(@Nullable GetResponse read, List<WatchEvent> heard) {
            List<Runnable> notices = new ArrayList<>();
            synchronized (WatchedQueue.this) {
                if (copy != this) {
                    return;
                }
                events.addAll(heard);
                if (read != null && readAt == 0) {
                    readAt = read.getHeader().getRevision();
                    layout.entries(name, read.getKvs()).forEach(entry -> entries.put(entry.key(), entry));
                }
                if (readAt > 0) {
                    events.forEach(event -> apply(event, notices));
                    events.clear();
                    decide(notices);
                }
            }
            notices.forEach(Runnable::run);
        }

        private void apply(WatchEvent event, List<Runnable> notices) {
            if (event.getKeyValue().getModRevision() <= readAt) {
                return;
            }
            Entry entry =
                    event.getEventType() == WatchEvent.EventType.PUT ? layout.entry(name, event.getKeyValue()) : null;
            if (entry != null) {
                entries.put(entry.key(), entry);
                return;
            }
            Entry gone = entries.remove(event.getKeyValue().getKey());
            if (gone != null && waiting.remove(gone.claim().id())) {
                notices.add(() -> listener.gone(gone.claim().id()));
            }
        }

        /** Walks from the head only as far as a claim can be granted: all behind a waiting claim wait too. */
        void decide(List<Runnable> notices) {
            List<Mode> modes = new ArrayList<>();
            for (Entry entry : entries.values()) {
                String id = entry.claim().id();
                modes.add(entry.claim().mode());
                if (waiting.contains(id)) {
                    Turn turn = Turn.of(modes, modes.size() - 1);
                    if (turn instanceof Turn.Wait) {
                        return;
                    }
                    waiting.remove(id);
                    notices.add(
                            turn instanceof Turn.Go
                                    ? () -> listener.granted(id, entry.token())
                                    : () -> listener.wake(id));
                }
                if (waiting.isEmpty() || entry.claim().mode().isExclusive()) {
                    return;
                }
            }
        }
    }
}
