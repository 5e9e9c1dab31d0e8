package dev.holdfast.jdbc;

import dev.holdfast.testbed.SingleServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A loopback port that can come to lead to another server, as a DNS name can. Open connections stay where they are. */
final class MovableAddress implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private final ServerSocket listener = new ServerSocket(0, 50, LOOPBACK);
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger toIgnore = new AtomicInteger();
    private final Set<Socket> ignored = ConcurrentHashMap.newKeySet();
    private final String url;
    private volatile int target;

    MovableAddress(SingleServer server) throws IOException {
        this(server.url(), server.port());
    }

    /** Stands in for the server of {@code url}, which has {@code port}. */
    MovableAddress(String url, int port) throws IOException {
        this.url = url.replace(":" + port + "/", ":" + listener.getLocalPort() + "/");
        this.target = port;
        Thread.ofPlatform().daemon().start(this::accept);
    }

    String url() {
        return url;
    }

    void moveTo(SingleServer server) {
        target = server.port();
    }

    /** Accepts the next connections, and never answers them. */
    void ignoreDials(int count) {
        toIgnore.set(count);
    }

    int ignoredDials() {
        return ignored.size();
    }

    void resetIgnored() {
        ignored.forEach(this::end);
    }

    /** Ends the open connections. */
    void reset() {
        Set.copyOf(sockets).forEach(this::end);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        reset();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                relay(listener.accept());
            } catch (IOException closed) {
                // The loop's condition ends it.
            }
        }
    }

    private void relay(Socket client) {
        sockets.add(client);
        if (toIgnore.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
            ignored.add(client);
            return;
        }
        try {
            Socket server = new Socket(LOOPBACK, target);
            sockets.add(server);
            Thread.ofPlatform().daemon().start(() -> copy(client, server));
            Thread.ofPlatform().daemon().start(() -> copy(server, client));
        } catch (IOException down) {
            end(client);
        }
    }

    private void copy(Socket from, Socket to) {
        try {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException reset) {
            // Both sides are ended below.
        }
        end(from);
        end(to);
    }

    private void end(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
