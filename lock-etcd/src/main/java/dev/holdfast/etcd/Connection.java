package dev.holdfast.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.Response;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.options.GetOption;
import io.grpc.Context;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Calls to etcd that end on time and find a member that works, over a URL or the application's own client. */
final class Connection {
    private static final int ATTEMPTS = 4;
    private static final int MAX_OVERDUE = 256;

    private final @Nullable Client borrowed;
    private final @Nullable Members members;
    private final @Nullable ClusterProbe clusterProbe;
    private final ByteSequence probe;
    private final long timeoutNanos;
    private final long patienceNanos;
    private final AtomicInteger overdue = new AtomicInteger();

    /** One call of jetcd's. */
    interface Call<T> extends Function<Client, CompletableFuture<T>> {}

    Connection(StoreConfig config, Layout layout, Runnable onSwitch) {
        probe = layout.probe();
        timeoutNanos = config.timeout().toNanos();
        patienceNanos = Math.min(timeoutNanos / 3, config.lease().toNanos() / 5);
        borrowed = (Client) config.connection();
        if (borrowed == null) {
            Unloading.prepare();
            Dialer dialer = new Dialer(config, onSwitch);
            members = new Members(dialer, client -> send(client, this::probe), patienceNanos, onSwitch);
            clusterProbe = new ClusterProbe(dialer, members, layout.cluster(), patienceNanos);
            Unloading.opened();
            return;
        }
        members = null;
        clusterProbe = null;
        for (String option : List.of("tls", "tls-ca", "tls-cert", "tls-key")) {
            if (config.option(option) != null) {
                throw new LockConfigException("The option " + option
                        + " has no effect on the application's own jetcd Client. Set up TLS on its builder.");
            }
        }
    }

    CompletableFuture<?> open() {
        return members == null || clusterProbe == null
                ? repeatable(this::probe)
                : members.choose().thenCompose(chosen -> repeatable(clusterProbe::identify));
    }

    /** Null for the application's client, which cannot be made to dial. */
    @Nullable
    ClusterProbe clusterProbe() {
        return clusterProbe;
    }

    Client client() {
        return members == null ? Objects.requireNonNull(borrowed) : members.current();
    }

    /** The URL's endpoints; empty for the application's client. */
    List<String> endpoints() {
        return members == null ? List.of() : members.endpoints();
    }

    /** Makes a call that must not reach the server twice. */
    <T> CompletableFuture<T> once(Call<T> call) {
        return send(client(), call).whenComplete((answer, failure) -> {
            if (failure != null && Failures.isOutage(failure)) {
                var _ = chooseMember();
            }
        });
    }

    /** Makes a call that is safe to repeat, and repeats it elsewhere while it fails or is slow, until the timeout. */
    <T> CompletableFuture<T> repeatable(Call<T> call) {
        CompletableFuture<T> result = Timers.orTimeout(new CompletableFuture<T>(), timeoutNanos);
        attempt(call, result, ATTEMPTS);
        return result;
    }

    CompletableFuture<GetResponse> get(ByteSequence key, GetOption option) {
        return repeatable(client -> client.getKVClient().get(key, option));
    }

    /**
     * Learns the current term and revision. A read would not do: before etcd 3.4.42, 3.5.28 and 3.6.9, a leader that was
     * frozen can answer one alone. Deleting a key that never exists needs a majority, adds no revision, and is allowed
     * when the quota is full.
     */
    CompletableFuture<Response.Header> commitNothing() {
        return repeatable(client -> client.getKVClient().delete(probe)).thenApply(Response::getHeader);
    }

    /** A read that fails if it may have missed an earlier write. */
    CompletableFuture<GetResponse> getLatest(ByteSequence key, GetOption option) {
        return commitNothing()
                .thenCompose(commit -> get(key, option).thenApply(read -> {
                    if (read.getHeader().getRevision() < commit.getRevision()) {
                        throw new IllegalStateException("a member answered with stale data");
                    }
                    return read;
                }));
    }

    /** Starts a call outside the thread's gRPC context, whose cancellation would end other callers' requests too. */
    private static <T> T detached(Supplier<T> start) {
        Context callers = Context.ROOT.attach();
        try {
            return start.get();
        } finally {
            Context.ROOT.detach(callers);
        }
    }

    void close() {
        if (members != null) {
            members.close();
            Unloading.closed();
        }
    }

    private <T> void attempt(Call<T> call, CompletableFuture<T> result, int left) {
        CompletableFuture<Boolean> again = new CompletableFuture<>();
        var _ = send(client(), call).whenComplete((answer, failure) -> {
            if (failure == null) {
                result.complete(answer);
            } else if (left == 1 || !Failures.isOutage(failure)) {
                result.completeExceptionally(failure);
            }
            again.complete(true);
        });
        if (left > 1) {
            var _ = Timers.completeOnTimeout(again, true, patienceNanos)
                    .thenCompose(due -> result.isDone() ? completedFuture(true) : chooseMember())
                    .thenRun(() -> {
                        if (!result.isDone()) {
                            attempt(call, result, left - 1);
                        }
                    });
        }
    }

    private CompletableFuture<Boolean> chooseMember() {
        return members == null
                ? completedFuture(true)
                : Timers.completeOnTimeout(
                        members.choose().handle((chosen, failure) -> true), true, members.raceNanos());
    }

    private CompletableFuture<GetResponse> probe(Client client) {
        return client.getKVClient().get(probe);
    }

    /** jetcd drops an expired token when a read meets it, but not when a keep-alive does. */
    private <T> CompletableFuture<T> send(Client client, Call<T> call) {
        return timed(client, call)
                .exceptionallyCompose(failure -> Failures.isStaleToken(failure)
                        ? timed(client, this::probe)
                                .handle((read, ignored) -> client)
                                .thenCompose(loggedIn -> timed(loggedIn, call))
                        : failedFuture(failure));
    }

    /**
     * jetcd cannot cancel a call of the application's client, and by default keeps it through an outage. Those that
     * overrun are counted, so that they cannot pile up.
     */
    private <T> CompletableFuture<T> timed(Client client, Call<T> call) {
        if (overdue.get() >= MAX_OVERDUE) {
            return failedFuture(new TimeoutException());
        }
        CompletableFuture<T> sent = completedFuture(client).thenCompose(to -> detached(() -> call.apply(to)));
        if (borrowed == null) {
            return sent;
        }
        return Timers.orTimeout(sent.copy(), timeoutNanos).whenComplete((answer, failure) -> {
            if (!sent.isDone()) {
                overdue.incrementAndGet();
                var _ = sent.whenComplete((late, ignored) -> overdue.decrementAndGet());
            }
        });
    }
}
