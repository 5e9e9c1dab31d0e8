package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KV;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** etcd's lock service, through jetcd. */
final class EtcdPeers {
    private record Held(ByteSequence key, long lease) {}

    private final io.etcd.jetcd.Client jetcd;
    /** Leases are reused, but by one caller at a time: two that share a lease and a name both get the lock. */
    private final Queue<Long> idleLeases = new ConcurrentLinkedQueue<>();

    private EtcdPeers(List<String> addresses) {
        jetcd = io.etcd.jetcd.Client.builder()
                .endpoints(
                        addresses.stream().map(address -> "http://" + address).toArray(String[]::new))
                .build();
    }

    static List<Contender> on(List<String> addresses) {
        return List.of(
                Contender.peer("jetcd lock service", () -> new EtcdPeers(addresses).lockService()),
                Contender.floor(() -> new EtcdPeers(addresses).floor()));
    }

    private Client lockService() {
        Locker blocking = names -> {
            Held held = lock(names.get(0)).get();
            return () -> unlock(held).get();
        };
        Locker async = Locker.pipelining(this::lock, this::unlock);
        return new Client(Map.of(Kind.EXCLUSIVE, blocking, Kind.JDK, blocking, Kind.ASYNC, async), jetcd::close);
    }

    private CompletableFuture<Held> lock(String name) {
        Long idle = idleLeases.poll();
        long lease = idle != null ? idle : newLease();
        return jetcd.getLockClient()
                .lock(bytes("jetcd/" + name), lease)
                .thenApply(reply -> new Held(reply.getKey(), lease));
    }

    private CompletableFuture<?> unlock(Held held) {
        return jetcd.getLockClient().unlock(held.key()).thenRun(() -> idleLeases.add(held.lease()));
    }

    /** It outlasts any benchmark, so the peer pays nothing for keeping it alive. */
    private long newLease() {
        return jetcd.getLeaseClient()
                .grant(Duration.ofDays(1).toSeconds())
                .join()
                .getID();
    }

    private Client floor() {
        KV keys = jetcd.getKVClient();
        Locker writes = names -> {
            ByteSequence key = bytes("floor/" + names.get(0));
            keys.put(key, ByteSequence.EMPTY).get();
            return () -> keys.delete(key).get();
        };
        return new Client(Map.of(Kind.EXCLUSIVE, writes), jetcd::close);
    }

    private static ByteSequence bytes(String text) {
        return ByteSequence.from(text, UTF_8);
    }
}
