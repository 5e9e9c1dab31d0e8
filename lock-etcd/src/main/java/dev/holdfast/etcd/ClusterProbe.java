package dev.holdfast.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.spi.ClusterCheck;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.PutOption;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * Reads a cluster's identity: its id, and a random value that the namespace's first client stored. etcd derives the id from
 * its configuration, so two clusters that were set up alike have the same one. A restored snapshot has the same value.
 */
final class ClusterProbe implements ClusterCheck.Probe {
    private final Dialer dialer;
    private final Members members;
    private final ByteSequence key;
    private final long patienceNanos;

    ClusterProbe(Dialer dialer, Members members, ByteSequence key, long patienceNanos) {
        this.dialer = dialer;
        this.members = members;
        this.key = key;
        this.patienceNanos = patienceNanos;
    }

    @Override
    public List<String> endpoints() {
        return dialer.endpoints();
    }

    @Override
    public String clusterOfConnection() throws ExecutionException, InterruptedException {
        return identify(members.current()).get();
    }

    /** A login costs the server a password hash, so the present token is tried first. Another cluster may not answer it. */
    @Override
    public String clusterAt(String endpoint) throws ExecutionException, InterruptedException {
        try (Client client = dialer.dialWithoutLogin(endpoint)) {
            return dialer.hasUser()
                    ? identify(client).get(patienceNanos, NANOSECONDS)
                    : identify(client).get();
        } catch (ExecutionException | TimeoutException refused) {
            if (!dialer.hasUser()) {
                throw new ExecutionException(refused);
            }
        }
        try (Client client = dialer.dial(endpoint)) {
            return identify(client).get();
        }
    }

    @Override
    public void reconnect() {
        members.reconnect();
    }

    /** The read is a Txn too, since jetcd logs a warning for each plain read that a dead member fails. */
    CompletableFuture<String> identify(Client client) {
        Op read = Op.get(key, GetOption.DEFAULT);
        return client.getKVClient()
                .txn()
                .Then(read)
                .commit()
                .thenCompose(reply ->
                        reply.getGetResponses().getFirst().getCount() > 0 ? completedFuture(reply) : mark(client, read))
                .thenApply(reply -> Long.toHexString(reply.getHeader().getClusterId()) + "/"
                        + reply.getGetResponses().getFirst().getKvs().getFirst().getValue());
    }

    private CompletableFuture<TxnResponse> mark(Client client, Op read) {
        return client.getKVClient()
                .txn()
                .If(Txns.createdAt(key, 0))
                .Then(Op.put(key, Layout.bytes(UUID.randomUUID().toString()), PutOption.DEFAULT), read)
                .Else(read)
                .commit();
    }
}
