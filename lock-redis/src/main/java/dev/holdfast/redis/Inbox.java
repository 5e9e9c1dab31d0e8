package dev.holdfast.redis;

import dev.holdfast.spi.LockStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A client's channel, on which scripts tell it that a waiting claim was granted or should look again. */
final class Inbox {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Loop loop;
    private final Supplier<Node> home;
    private final LockStore.Listener listener;
    private final BiPredicate<Node, String> trusted;
    private final Map<Node, Subscriber> shortCuts = new HashMap<>();
    private @Nullable Subscriber subscriber;

    /**
     * @param home where to listen now
     * @param trusted whether a grant counts, given the node that delivered it and the replication id of the one that
     *     made it; any other only wakes its claim
     */
    Inbox(Loop loop, Supplier<Node> home, LockStore.Listener listener, BiPredicate<Node, String> trusted) {
        this.loop = loop;
        this.home = home;
        this.listener = listener;
        this.trusted = trusted;
    }

    /** Subscribes for the first time. Whatever the outcome, it keeps subscribing until the store closes. */
    CompletableFuture<Runnable> open() {
        return loop.call(this::subscribe);
    }

    /** Moves the subscription if its home has changed, and stops listening on nodes that no longer grant. */
    void follow(List<Node> primaries) {
        loop.run(() -> {
            if (subscriber != null && subscriber.node != home.get()) {
                subscriber.close();
            }
            shortCuts.forEach((node, extra) -> {
                if (node == home.get() || !primaries.contains(node)) {
                    extra.close();
                }
            });
        });
    }

    /**
     * Also listens on a Cluster node where a claim waits. The Cluster's bus leaves Nagle's algorithm on, so a message can
     * take 40 ms to reach the home node. It then comes twice, which is harmless.
     */
    void expectFrom(Node node) {
        loop.run(() -> {
            if (node != home.get() && !shortCuts.containsKey(node)) {
                Subscriber extra = new Subscriber(node);
                shortCuts.put(node, extra);
                var _ = extra.ended.thenRun(() -> loop.after(RETRY_NANOS, () -> shortCuts.remove(node)));
                var _ = listen(extra);
            }
        });
    }

    private CompletableFuture<Runnable> subscribe() {
        subscriber = new Subscriber(home.get());
        var _ = subscriber.ended.thenRun(() -> loop.after(RETRY_NANOS, this::resubscribe));
        return listen(subscriber);
    }

    private CompletableFuture<Runnable> listen(Subscriber on) {
        String channel = Layout.ROOT + "inbox:" + on.node.dialer.config.clientId();
        return on.subscribe(channel, false, message -> deliver(on.node, message));
    }

    private void resubscribe() {
        var _ = subscribe().thenRun(listener::resync);
    }

    private void deliver(Node node, String message) {
        String[] words = message.split(" ", 3);
        long token = Long.parseLong(words[1]);
        if (token > 0 && trusted.test(node, words[2])) {
            listener.granted(words[0], token);
        } else {
            listener.wake(words[0]);
        }
    }
}
