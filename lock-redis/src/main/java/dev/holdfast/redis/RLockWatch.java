package dev.holdfast.redis;

import dev.holdfast.spi.Batches;
import dev.holdfast.spi.LockStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Wakes claims that wait behind a plain Redisson {@code RLock}, which knows nothing of the queue and announces its
 * release on a channel for the name. A watch ends at the first message, since a subscriber there is taken for an
 * {@code RLock} that wants a turn; a claim that still has to wait starts another.
 */
final class RLockWatch {
    /** As long as {@code contended.lua} keeps a name free for an RLock. */
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private final Loop loop;
    private final LockStore.Listener listener;
    private final boolean cluster;

    // These belong to the loop.
    private final Map<Node, Subscriber> subscribers = new HashMap<>();
    private final Map<String, Set<String>> claimsByChannel = new HashMap<>();

    RLockWatch(Loop loop, LockStore.Listener listener, boolean cluster) {
        this.loop = loop;
        this.listener = listener;
        this.cluster = cluster;
    }

    void wakeAfterTurn(String claimId) {
        loop.after(TURN_NANOS, () -> listener.wake(claimId));
    }

    void wakeOnUnlock(Node node, String key, String claimId) {
        String channel = "redisson_lock__channel:" + (key.contains("{") ? key : "{" + key + "}");
        loop.run(() -> {
            Set<String> claims = claimsByChannel.computeIfAbsent(channel, absent -> new HashSet<>());
            boolean first = claims.isEmpty();
            claims.add(claimId);
            if (first) {
                watch(node, channel, claims);
            }
        });
    }

    private void watch(Node node, String channel, Set<String> claims) {
        subscribers.values().removeIf(subscriber -> subscriber.ended.isDone());
        Subscriber subscriber = subscribers.computeIfAbsent(node, Subscriber::new);
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        List<CompletableFuture<Runnable>> subscriptions = new ArrayList<>();
        subscriptions.add(subscriber.subscribe(channel, false, message -> over.complete(true)));
        if (cluster) {
            subscriptions.add(subscriber.subscribe(channel, true, message -> over.complete(true)));
        }
        loop.after(node.dialer.config.lease().toNanos() / 5, () -> over.complete(true));
        CompletableFuture<List<Runnable>> confirmed = Batches.all(subscriptions);
        // The RLock may have left before the server confirmed.
        var _ = confirmed.thenRun(() -> List.copyOf(claims).forEach(listener::wake));
        var _ = over.thenCompose(heard -> confirmed)
                .whenComplete((stops, error) -> loop.after(0, () -> {
                    claimsByChannel.remove(channel);
                    if (error == null) {
                        stops.forEach(Runnable::run);
                        claims.forEach(listener::wake);
                    }
                }));
    }
}
