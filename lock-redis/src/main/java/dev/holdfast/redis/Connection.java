package dev.holdfast.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisConnection;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.decoder.MultiDecoder;

/** One connection, which starts by reading its server's {@code INFO}. It never reconnects. Use it on the loop. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the channel, which ends the connection.
final class Connection {
    private static final Pattern HIDDEN = Pattern.compile("NOPERM|ERR (?!max number of clients)");
    private static final MultiDecoder<Object> ARRAY = (parts, state) -> parts;
    private static final RedisCommand<Object> INFO = command("INFO");

    /** What the server says of itself, which is nothing if it hides {@code INFO}. */
    final CompletableFuture<ServerInfo> opened = new CompletableFuture<>();

    /** Completes when either side closes the connection. No reply is delivered afterwards. */
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final Dialer dialer;
    private final Address address;
    private @Nullable RedisConnection channel;

    Connection(Dialer dialer, Address address) {
        this.dialer = dialer;
        this.address = address;
        dialer.connect(address)
                .whenComplete((connected, error) -> dialer.loop.run(() -> {
                    if (error != null) {
                        opened.completeExceptionally(dialer.explain(address, error));
                    } else if (ended.isDone()) {
                        connected.closeAsync();
                    } else {
                        channel = connected;
                        connected.setDisconnectedListener(this::close);
                        write(INFO, new Object[0], this::identified);
                    }
                }));
    }

    /** A command whose reply {@link Reply} can read. */
    static RedisCommand<Object> command(String name) {
        return new RedisCommand<>(name, ARRAY);
    }

    private void identified(Object info, @Nullable Throwable error) {
        if (error == null || HIDDEN.matcher(String.valueOf(error.getMessage())).find()) {
            opened.complete(ServerInfo.parse(address, error == null ? info.toString() : ""));
        } else {
            opened.completeExceptionally(dialer.explain(address, error));
        }
    }

    void write(RedisCommand<Object> command, Object[] arguments, BiConsumer<Object, @Nullable Throwable> then) {
        CompletableFuture<Object> answer = new CompletableFuture<>();
        answer.whenComplete((reply, error) -> {
            if (!ended.isDone()) {
                then.accept(reply == null ? List.of() : reply, error);
            }
        });
        if (channel != null) {
            channel.send(new CommandData<>(answer, StringCodec.INSTANCE, command, arguments));
        }
    }

    /** What was written before this still reaches the server. */
    void close() {
        if (ended.complete(true)) {
            if (!opened.isDone()) {
                opened.completeExceptionally(dialer.explain(address, "the connection was closed"));
            }
            if (channel != null) {
                channel.closeAsync(); // This also stops Redisson from reconnecting it.
            }
        }
    }
}
