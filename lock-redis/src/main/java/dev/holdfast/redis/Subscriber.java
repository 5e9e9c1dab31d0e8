package dev.holdfast.redis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.redisson.client.BaseRedisPubSubListener;
import org.redisson.client.ChannelName;
import org.redisson.client.RedisPubSubConnection;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.pubsub.PubSubType;

/** One connection that listens to channels. It does not reconnect: its owner makes another. Use it on the loop. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the channel, which ends the subscriber.
final class Subscriber {
    final Node node;

    /** Completes when the connection fails or is closed. */
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final CompletableFuture<RedisPubSubConnection> connection;

    /** Before Redis 7.0 there are no sharded channels, so nobody can publish on one. */
    private boolean lacksShards;

    Subscriber(Node node) {
        this.node = node;
        this.connection = node.dialer.connectSubscriber(node.address);
        node.closeOnReplacement(this);
        connection.whenComplete((opened, error) -> {
            if (error == null) {
                opened.setDisconnectedListener(this::close);
            } else {
                close();
            }
        });
    }

    /** Starts to listen. The future gives the action that stops it, once the server has confirmed. */
    CompletableFuture<Runnable> subscribe(String channel, boolean sharded, Consumer<String> onMessage) {
        ChannelName name = new ChannelName(channel);
        return connection
                .thenCompose(opened -> subscribe(opened, name, sharded, onMessage))
                .orTimeout(node.dialer.config.timeout().toNanos(), TimeUnit.NANOSECONDS)
                .exceptionally(error -> {
                    node.dialer.loop.run(this::close);
                    throw node.dialer.explain(node.address, error);
                });
    }

    private CompletableFuture<Runnable> subscribe(
            RedisPubSubConnection opened, ChannelName name, boolean sharded, Consumer<String> onMessage) {
        if (sharded && lacksShards) {
            return CompletableFuture.completedFuture(() -> {});
        }
        CompletableFuture<Runnable> confirmed = new CompletableFuture<>();
        BaseRedisPubSubListener listener = new BaseRedisPubSubListener() {
            @Override
            public void onStatus(PubSubType type, CharSequence channel) {
                if (type == (sharded ? PubSubType.SSUBSCRIBE : PubSubType.SUBSCRIBE)) {
                    confirmed.complete(() -> {
                        opened.removeListener(name, this);
                        if (!ended.isDone()) {
                            opened.unsubscribe(sharded ? PubSubType.SUNSUBSCRIBE : PubSubType.UNSUBSCRIBE, name);
                        }
                    });
                }
            }

            @Override
            public void onMessage(CharSequence channel, Object message) {
                if (!ended.isDone()) {
                    onMessage.accept(message.toString());
                }
            }
        };
        opened.addListener(name, listener);
        CompletableFuture<Void> sent = new CompletableFuture<>();
        sent.whenComplete((nothing, error) -> {
            if (error != null && sharded && String.valueOf(error.getMessage()).startsWith("ERR unknown command")) {
                lacksShards = true;
                confirmed.complete(() -> opened.removeListener(name, listener));
            } else if (error != null) {
                confirmed.completeExceptionally(error);
            }
        });
        if (sharded) {
            opened.ssubscribe(sent, StringCodec.INSTANCE, name);
        } else {
            opened.subscribe(sent, StringCodec.INSTANCE, name);
        }
        return confirmed;
    }

    void close() {
        if (ended.complete(true)) {
            connection.thenAccept(RedisPubSubConnection::closeAsync);
        }
    }
}
