package dev.holdfast.redis;

import dev.holdfast.LockException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisConnection;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.decoder.MultiDecoder;

/**
 * One server, over one pipelined connection that is opened when it is needed. Requests arrive in the order in which
 * they were made, and none is sent twice. A request that times out ends the connection, and so all that follow it.
 */
final class Node {
    private static final Pattern TAKES_NO_WRITES = Pattern.compile("READONLY|NOREPLICAS|MISCONF");
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final MultiDecoder<Object> ARRAY = (parts, state) -> parts;
    private static final RedisCommand<Object> EVAL = new RedisCommand<>("EVAL", ARRAY);
    private static final RedisCommand<Object> EVALSHA = new RedisCommand<>("EVALSHA", ARRAY);
    private static final RedisCommand<Object> INFO = new RedisCommand<>("INFO", ARRAY);

    final Address address;
    final Dialer dialer;

    /** What {@code probe.lua} last said of this node: its replication id first. */
    volatile String incarnation = "";

    /** In a Cluster, how long it has been seen to serve its slots. */
    volatile Tenure tenure = Tenure.NONE;

    /** When the witnesses were last asked, of the times that they called this node healthy. */
    volatile long vouchedAt;

    private final BiConsumer<Node, ServerInfo> admission;
    private final long timeout;

    // The rest belongs to the loop.
    private final ArrayDeque<Call> calls = new ArrayDeque<>();
    private final Set<Script> loaded = EnumSet.noneOf(Script.class);
    private @Nullable Link link;
    private @Nullable LockException failure;
    private long failedAt;
    private boolean watching;
    private boolean retired;

    /** {@code admission} sees each new connection's server, and throws to refuse it. */
    Node(Dialer dialer, Address address, BiConsumer<Node, ServerInfo> admission) {
        this.dialer = dialer;
        this.address = address;
        this.admission = admission;
        this.timeout = dialer.config.timeout().toNanos();
        this.vouchedAt = dialer.config.nanoTime() - TimeUnit.DAYS.toNanos(1);
    }

    CompletableFuture<Reply> call(String command, Object... arguments) {
        return submit(new Call(new RedisCommand<>(command, ARRAY), null, arguments));
    }

    /** Runs a script. The first of the arguments is a free place for the script itself. */
    CompletableFuture<Reply> run(Script script, Object[] arguments) {
        return submit(new Call(EVALSHA, script, arguments));
    }

    CompletableFuture<ServerInfo> info() {
        return call("INFO").thenApply(reply -> ServerInfo.parse(address, reply.text(0)));
    }

    /** Whether it has failed and not answered since, or has kept a request for this long. Call it on the loop. */
    boolean isLagging(long nanos) {
        Call oldest = calls.peek();
        return failure != null || (oldest != null && System.nanoTime() - oldest.madeAt >= nanos);
    }

    /** Ends the connection for good, now that the server is no longer one of those in use. */
    void retire() {
        dialer.loop.after(0, () -> {
            retired = true;
            fail(dialer.explain(address, "it is no longer a primary"));
        });
    }

    private CompletableFuture<Reply> submit(Call call) {
        if (dialer.loop.isClosed() || !dialer.loop.run(() -> accept(call))) {
            call.completeExceptionally(dialer.explain(address, "the client is closed"));
        }
        return call;
    }

    private void accept(Call call) {
        if (link == null && failure != null && (retired || System.nanoTime() - failedAt < RETRY_NANOS)) {
            call.completeExceptionally(failure);
            return;
        }
        calls.add(call);
        if (!watching) {
            watch();
        }
        if (link == null) {
            link = new Link();
            link.open();
        } else if (link.admitted) {
            link.send(call);
        }
    }

    /** One timer serves all requests, since the oldest is the first to time out. */
    private void watch() {
        Call oldest = calls.peek();
        watching = oldest != null;
        if (oldest != null) {
            long left = oldest.madeAt + timeout - System.nanoTime();
            dialer.loop.after(Math.max(0, left), () -> {
                if (calls.peek() == oldest) {
                    fail(dialer.explain(address, "no answer in " + TimeUnit.NANOSECONDS.toMillis(timeout) + " ms"));
                }
                watch();
            });
        }
    }

    private void fail(LockException cause) {
        Link ended = link;
        List<Call> unanswered = new ArrayList<>(calls);
        link = null;
        failure = cause;
        failedAt = System.nanoTime();
        calls.clear();
        loaded.clear();
        if (ended != null) {
            ended.close();
        }
        unanswered.forEach(call -> call.completeExceptionally(cause));
    }

    private static final class Call extends CompletableFuture<Reply> {
        final RedisCommand<Object> command;
        final @Nullable Script script;
        final Object[] arguments;
        final long madeAt = System.nanoTime();

        Call(RedisCommand<Object> command, @Nullable Script script, Object[] arguments) {
            this.command = command;
            this.script = script;
            this.arguments = arguments;
        }
    }

    /** One connection. Whatever it hears after it has been replaced is ignored. */
    private final class Link {
        @Nullable
        RedisConnection connection;

        boolean admitted;

        void open() {
            var _ = dialer.connect(address)
                    .whenComplete((opened, error) -> dialer.loop.run(() -> {
                        connection = opened;
                        if (link != this) {
                            close();
                        } else if (error != null) {
                            fail(dialer.explain(address, error));
                        } else {
                            opened.setDisconnectedListener(this::disconnected);
                            write(INFO, new Object[0], this::admit);
                        }
                    }));
        }

        void admit(Object info, @Nullable Throwable error) {
            try {
                // A server that hides INFO is let in: the scripts refuse to work there if they need it.
                admission.accept(Node.this, ServerInfo.parse(address, error == null ? info.toString() : ""));
                admitted = true;
                List.copyOf(calls).forEach(this::send);
            } catch (LockException refused) {
                fail(refused);
            }
        }

        void send(Call call) {
            RedisCommand<Object> command = call.command;
            if (call.script != null) {
                boolean first = loaded.add(call.script);
                command = first ? EVAL : EVALSHA;
                call.arguments[0] = first ? call.script.text : call.script.sha;
            }
            write(command, call.arguments, (reply, error) -> {
                if (error != null
                        && call.script != null
                        && String.valueOf(error.getMessage()).startsWith("NOSCRIPT")) {
                    loaded.remove(call.script);
                    send(call);
                    return;
                }
                calls.remove(call);
                failure = null;
                if (error != null) {
                    LockException cause = dialer.explain(address, error);
                    if (TAKES_NO_WRITES
                            .matcher(String.valueOf(cause.getMessage()))
                            .find()) {
                        fail(cause); // The address may lead to the new primary by now.
                    }
                    call.completeExceptionally(cause);
                } else {
                    call.complete(Reply.of(reply == null ? List.of() : reply));
                }
            });
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the channel.
        void write(RedisCommand<Object> command, Object[] arguments, BiConsumer<Object, @Nullable Throwable> then) {
            CompletableFuture<Object> answer = new CompletableFuture<>();
            var _ = answer.whenComplete((reply, error) -> {
                if (link == this) {
                    then.accept(reply, error);
                }
            });
            if (connection != null) {
                connection.send(new CommandData<>(answer, StringCodec.INSTANCE, command, arguments));
            }
        }

        void disconnected() {
            if (link == this) {
                boolean idle = calls.isEmpty();
                fail(dialer.explain(address, "the connection was closed"));
                if (idle) {
                    failure = null;
                }
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored")
        void close() {
            if (connection != null) {
                connection.closeAsync(); // This also stops Redisson from reconnecting it.
            }
        }
    }
}
