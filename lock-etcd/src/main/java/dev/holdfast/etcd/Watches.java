package dev.holdfast.etcd;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One {@link WatchedQueue} for each name that this client waits for. It stays open for a heartbeat or two after its last
 * waiter, so a busy lock is served by a watch that is already open, and a free one never has a watch.
 */
final class Watches {
    /** With more than this many, a watch closes with its last waiter. */
    private static final int MAX_LINGERING = 256;

    private final Connection connection;
    private final Layout layout;
    private final LockStore.Listener listener;
    private final Map<Name, WatchedQueue> queues = new ConcurrentHashMap<>();
    private volatile boolean closed;

    Watches(Connection connection, Layout layout, LockStore.Listener listener) {
        this.connection = connection;
        this.layout = layout;
        this.listener = listener;
    }

    /** Tells the listener when a claim that is in the store is granted. It opens a broken watch again. */
    void await(Claim claim, Ahead ahead) {
        WatchedQueue queue = queues.compute(claim.name(), (name, known) -> {
            WatchedQueue waitedOn = known == null ? new WatchedQueue(name, connection, layout, listener) : known;
            waitedOn.add(claim.id(), ahead);
            return waitedOn;
        });
        queue.follow();
        if (closed) {
            queue.stop();
        }
    }

    void leave(Claim claim) {
        WatchedQueue queue = queues.get(claim.name());
        if (queue != null) {
            queue.remove(claim.id());
            if (queues.size() > MAX_LINGERING) {
                closeIfIdle(claim.name(), true);
            }
        }
    }

    /** A read has granted a claim before its watch did, so that watch may have stalled. */
    void grantedWithoutNotice(Claim claim) {
        WatchedQueue queue = queues.get(claim.name());
        if (queue != null && queue.remove(claim.id())) {
            queue.stop();
            queue.follow();
        }
    }

    /** Closes the watches that have had no waiter since the last call. */
    void closeIdle() {
        queues.keySet().forEach(name -> closeIfIdle(name, false));
    }

    void close() {
        closed = true;
        queues.values().forEach(WatchedQueue::stop);
    }

    private void closeIfIdle(Name name, boolean atOnce) {
        WatchedQueue queue = queues.get(name);
        if (queue != null
                && queues.computeIfPresent(name, (same, now) -> now == queue && now.isIdle(atOnce) ? null : now)
                        == null) {
            queue.stop();
        }
    }
}
