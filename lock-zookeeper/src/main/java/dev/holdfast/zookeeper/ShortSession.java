package dev.holdfast.zookeeper;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;

/** A session for one question. Only a server that has a quorum opens one. */
final class ShortSession implements AutoCloseable {
    private final CompletableFuture<Boolean> opened = new CompletableFuture<>();
    private final ZooKeeper handle;

    ShortSession(String servers, Duration timeout, ZKClientConfig settings) throws IOException {
        handle = new ZooKeeper(
                servers,
                (int) timeout.toMillis(),
                event -> opened.complete(event.getState() == KeeperState.SyncConnected),
                settings);
    }

    /** The session's handle. Its requests wait for the first attempt to connect, and fail with it. */
    ZooKeeper handle() {
        return handle;
    }

    /** Completes with the timeout that a server granted, or with {@code otherwise} if none did. */
    CompletableFuture<Duration> grantedTimeout(Duration otherwise) {
        return opened.thenApply(connected -> connected ? Duration.ofMillis(handle.getSessionTimeout()) : otherwise);
    }

    /** ZooKeeper's close waits for a server that may never answer, and then sleeps, so it gets a thread. */
    @Override
    public void close() {
        Thread.ofPlatform().name("holdfast-zookeeper-close").daemon().start(() -> {
            try {
                handle.close();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }
}
