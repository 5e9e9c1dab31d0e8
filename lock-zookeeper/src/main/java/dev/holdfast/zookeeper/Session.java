package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.spi.StoreConfig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.AsyncCallback.MultiCallback;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * One ZooKeeper session's requests, as futures that complete on the {@link Serial}, in the order sent. Nothing is
 * retried: Curator's own calls would repeat a create whose reply was lost, or carry on in a new session.
 */
final class Session {
    static final byte[] EMPTY = {};

    /**
     * A node's content.
     *
     * @param bytes its data
     * @param stat its versions and times
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Data(byte[] bytes, Stat stat) {}

    private final ZooKeeper handle;
    private final Serial serial;
    private final StoreConfig config;
    private final String address;
    private final SessionLease lease;
    private long timeout;
    private long replies;

    Session(ZooKeeper handle, SessionLease lease, Serial serial, StoreConfig config) {
        this.handle = handle;
        this.lease = lease;
        this.serial = serial;
        this.config = config;
        this.address = config.toString();
    }

    ZooKeeper handle() {
        return handle;
    }

    boolean isAlive() {
        return handle.getState().isAlive();
    }

    /** When the session's nodes may first be dropped. */
    long expiresAt() {
        return lease.expiresAt(timeout);
    }

    /** How many replies have come. A reply shows the effects of all requests that were answered before it. */
    long replies() {
        return replies;
    }

    /** A transaction. If one operation fails, the reply has its code, and an error result for each. */
    CompletableFuture<Reply<List<OpResult>>> write(List<Op> ops) {
        Call<List<OpResult>> call = new Call<>(ops.get(0).getPath(), true);
        handle.multi(ops, (rc, path, context, results) -> call.answer(rc, results), null);
        return call.reply;
    }

    CompletableFuture<Reply<List<String>>> children(String path, @Nullable Watcher watcher) {
        Call<List<String>> call = new Call<>(path, false);
        handle.getChildren(path, watcher, (rc, p, context, names) -> call.answer(rc, names), null);
        return call.reply;
    }

    /** Whether each of these nodes is there, in one request. */
    CompletableFuture<Reply<List<Boolean>>> exist(List<String> paths) {
        Call<List<Boolean>> call = new Call<>(paths.get(0), false);
        MultiCallback answer = (rc, path, context, results) -> {
            if (results == null) {
                call.answer(rc, null);
            } else {
                call.answer(
                        Code.OK.intValue(),
                        results.stream().map(Session::isThere).toList());
            }
        };
        handle.multi(paths.stream().map(Op::getChildren).toList(), answer, null);
        return call.reply;
    }

    private static boolean isThere(OpResult read) {
        return !(read instanceof OpResult.ErrorResult error && error.getErr() == Code.NONODE.intValue());
    }

    CompletableFuture<Reply<Data>> data(String path, @Nullable Watcher watcher) {
        Call<Data> call = new Call<>(path, false);
        handle.getData(path, watcher, (rc, p, context, bytes, stat) -> call.answer(rc, data(bytes, stat)), null);
        return call.reply;
    }

    private static @Nullable Data data(byte @Nullable [] bytes, @Nullable Stat stat) {
        return stat == null ? null : new Data(bytes == null ? EMPTY : bytes, stat);
    }

    CompletableFuture<Reply<Stat>> stat(String path) {
        Call<Stat> call = new Call<>(path, false);
        handle.exists(path, false, (rc, p, context, stat) -> call.answer(rc, stat), null);
        return call.reply;
    }

    /** The paths of all the session's ephemeral nodes, with any chroot left on. */
    CompletableFuture<Reply<List<String>>> ephemerals() {
        Call<List<String>> call = new Call<>("/", false);
        handle.getEphemerals((rc, context, paths) -> call.answer(rc, paths), null);
        return call.reply;
    }

    /** Makes the next request wait until this server has caught up with the one that it takes for the leader. */
    void sync() {
        handle.sync("/", (rc, path, context) -> {}, null);
    }

    /**
     * An ensemble's servers.
     *
     * @param count 0 for a standalone server
     * @param hasObservers whether some of them do not vote
     */
    record Members(int count, boolean hasObservers) {}

    /** Reads the ensemble's configuration, and tells the lease. */
    CompletableFuture<Members> members(long longestTickNanos) {
        Call<Data> call = new Call<>(ZooDefs.CONFIG_NODE, false);
        handle.getConfig(false, (rc, p, context, bytes, stat) -> call.answer(rc, data(bytes, stat)), null);
        return call.reply.thenApply(reply -> {
            List<String> servers = new String(reply.get().bytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith("server."))
                    .toList();
            boolean hasObservers = servers.stream().anyMatch(line -> line.contains(":observer"));
            lease.standalone(servers.isEmpty());
            lease.observerDelay(hasObservers ? longestTickNanos : 0);
            return new Members(servers.size(), hasObservers);
        });
    }

    /** How long a request may take to be reported to an ensemble's leader. */
    Duration reportDelay() {
        return Duration.ofNanos(lease.reportDelay(timeout));
    }

    private final class Call<T> {
        final CompletableFuture<Reply<T>> reply = new CompletableFuture<>();
        private final long sent = config.nanoTime();
        private final String path;
        private final boolean write;

        Call(String path, boolean write) {
            this.path = path;
            this.write = write;
        }

        void answer(int rc, @Nullable T value) {
            serial.execute(() -> {
                Code code = Code.get(rc);
                replies++;
                if (code == Code.OK) {
                    timeout = MILLISECONDS.toNanos(handle.getSessionTimeout());
                    lease.answered(sent, config.nanoTime(), timeout);
                    if (write) {
                        lease.committed(sent, timeout);
                    }
                } else if (code == Code.CONNECTIONLOSS) {
                    lease.connectionLost(sent);
                }
                reply.complete(new Reply<>(code, value, path, address));
            });
        }
    }
}
