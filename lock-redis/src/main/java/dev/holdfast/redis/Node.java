package dev.holdfast.redis;

import dev.holdfast.LockException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.client.protocol.RedisCommand;

/**
 * One server, over one pipelined connection that is opened when it is needed. Requests arrive in the order in which
 * they were made, and none is sent twice. A request that times out ends the connection, and so all that follow it.
 */
final class Node {
    private static final Pattern TAKES_NO_WRITES = Pattern.compile("READONLY|NOREPLICAS|MISCONF");
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final RedisCommand<Object> EVAL = Connection.command("EVAL");
    private static final RedisCommand<Object> EVALSHA = Connection.command("EVALSHA");

    final Address address;
    final Dialer dialer;

    /** What {@code probe.lua} last said of this node: its replication id first. */
    volatile String incarnation = "";

    /** In a Cluster, how long it has been seen to serve its slots. */
    volatile Tenure tenure = Tenure.NONE;

    /** When the witnesses were last asked, of the times that they called this node healthy. */
    volatile long vouchedAt;

    private final BiConsumer<Node, ServerInfo> admission;
    private final Runnable onConnected;
    private final long timeout;

    // The rest belongs to the loop.
    private final ArrayDeque<Call> calls = new ArrayDeque<>();
    private final Set<Script> loaded = EnumSet.noneOf(Script.class);
    private final List<Connection> dials = new ArrayList<>();
    private final Set<Subscriber> subscribers = new HashSet<>();
    private @Nullable Connection connection;
    private @Nullable String serverId;
    private @Nullable LockException failure;
    private long failedAt;
    private boolean watching;
    private boolean retired;

    /** A server that is only asked what it knows of others. */
    Node(Dialer dialer, Address address) {
        this(dialer, address, (node, info) -> {}, () -> {});
    }

    /**
     * A server that has locks.
     *
     * @param admission sees each new connection's server, and throws to refuse it
     * @param onConnected runs before a new connection answers anything
     */
    Node(Dialer dialer, Address address, BiConsumer<Node, ServerInfo> admission, Runnable onConnected) {
        this.onConnected = onConnected;
        this.dialer = dialer;
        this.address = address;
        this.admission = admission;
        this.timeout = dialer.config.timeout().toNanos();
        this.vouchedAt = dialer.config.nanoTime() - TimeUnit.DAYS.toNanos(1);
    }

    CompletableFuture<Reply> call(String command, Object... arguments) {
        return submit(new Call(Connection.command(command), null, arguments));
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

    /**
     * Opens a second connection, to see where the address leads now. If that is another server, it ends the first, so that
     * later requests go there. It fails if the dial does, or reaches a server that is of no use. Call it on the loop.
     *
     * @param farewell sends the last request to a server that is left for one that is admitted
     */
    CompletableFuture<Boolean> followAddress(Function<Node, CompletableFuture<Reply>> farewell) {
        Connection old = connection;
        if (old == null) {
            return CompletableFuture.completedFuture(true); // The next request dials anyway.
        }
        Connection fresh = new Connection(dialer, address);
        dialer.loop.after(Math.min(timeout, dialer.config.lease().toNanos()), fresh::close);
        return fresh.opened.whenComplete((info, error) -> fresh.close()).thenApply(info -> {
            if (info.isReplica() || info.serverId().isEmpty()) {
                throw dialer.explain(address, "a new connection reaches no primary that shows its INFO");
            }
            boolean moved = connection == old && !info.serverId().equals(serverId);
            try {
                admission.accept(this, info);
                if (moved) {
                    var _ = farewell.apply(this);
                }
            } finally {
                if (moved) {
                    closeSubscribers();
                    disconnect("the address now leads to another server", true);
                }
            }
            return true;
        });
    }

    /** Closes a subscriber when the address turns out to lead to another server, since it may be on the former one. */
    void closeOnReplacement(Subscriber subscriber) {
        subscribers.add(subscriber);
        var _ = subscriber.ended.thenRun(() -> subscribers.remove(subscriber));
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
        if (connection == null
                && dials.isEmpty()
                && failure != null
                && (retired || System.nanoTime() - failedAt < RETRY_NANOS)) {
            call.completeExceptionally(failure);
            return;
        }
        calls.add(call);
        if (!watching) {
            watch();
        }
        if (connection != null) {
            send(connection, call);
        } else if (dials.isEmpty()) {
            dial(dialer.config.lease().toNanos() / 10);
        }
    }

    /** Holds may depend on a reconnection, so a dial that goes unanswered for {@code patience} gets a second beside it. */
    private void dial(long patience) {
        Connection dial = new Connection(dialer, address);
        dials.add(dial);
        var _ = dial.opened.whenComplete((info, error) -> {
            if (dials.contains(dial) && error == null) {
                admit(dial, info);
            } else if (dials.contains(dial)) {
                fail(dialer.explain(address, error));
            }
        });
        if (serverId != null) {
            dialer.loop.after(patience, () -> {
                if (dials.contains(dial)) {
                    dial(2 * patience);
                }
            });
        }
    }

    private void admit(Connection dial, ServerInfo info) {
        try {
            admission.accept(this, info);
        } catch (LockException refused) {
            fail(refused);
            return;
        }
        if (serverId != null && !serverId.equals(info.serverId())) {
            closeSubscribers();
        }
        serverId = info.serverId();
        onConnected.run();
        dials.remove(dial);
        closeDials();
        connection = dial;
        var _ = dial.ended.thenRun(() -> {
            if (connection == dial) {
                disconnect("the connection was closed", calls.isEmpty());
            }
        });
        List.copyOf(calls).forEach(call -> send(dial, call));
    }

    private void send(Connection over, Call call) {
        RedisCommand<Object> command = call.command;
        if (call.script != null) {
            boolean first = loaded.add(call.script);
            command = first ? EVAL : EVALSHA;
            call.arguments[0] = first ? call.script.text : call.script.sha;
        }
        over.write(command, call.arguments, (reply, error) -> {
            if (error != null
                    && call.script != null
                    && String.valueOf(error.getMessage()).startsWith("NOSCRIPT")) {
                loaded.remove(call.script);
                send(over, call);
                return;
            }
            calls.remove(call);
            failure = null;
            if (error != null) {
                LockException cause = dialer.explain(address, error);
                if (TAKES_NO_WRITES.matcher(String.valueOf(cause.getMessage())).find()) {
                    fail(cause); // The address may lead to the new primary by now.
                }
                call.completeExceptionally(cause);
            } else {
                call.complete(Reply.of(reply));
            }
        });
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
        Connection ended = connection;
        List<Call> unanswered = new ArrayList<>(calls);
        connection = null;
        failure = cause;
        failedAt = System.nanoTime();
        calls.clear();
        loaded.clear();
        closeDials();
        if (ended != null) {
            ended.close();
        }
        unanswered.forEach(call -> call.completeExceptionally(cause));
    }

    private void disconnect(String why, boolean redialsAtOnce) {
        fail(dialer.explain(address, why));
        if (redialsAtOnce) {
            failure = null;
        }
    }

    private void closeDials() {
        List<Connection> open = List.copyOf(dials);
        dials.clear();
        open.forEach(Connection::close);
    }

    private void closeSubscribers() {
        List.copyOf(subscribers).forEach(Subscriber::close);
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
}
