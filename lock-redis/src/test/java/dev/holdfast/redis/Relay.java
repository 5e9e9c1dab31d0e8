package dev.holdfast.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** An address in front of a server. Changing what it does with new connections leaves the open ones alone. */
final class Relay implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger toIgnore = new AtomicInteger();
    private volatile int port;

    Relay(int port) {
        this.port = port;
        try {
            listener = new ServerSocket(0, 64, LOOPBACK);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        start(() -> {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                sockets.add(client);
                if (toIgnore.getAndUpdate(left -> Math.max(0, left - 1)) == 0) {
                    start(() -> serve(client));
                }
            }
        });
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    void moveTo(int newPort) {
        port = newPort;
    }

    /** Accepts this many connections, and never answers them. */
    void ignoreNext(int count) {
        toIgnore.set(count);
    }

    /** Ends the open connections. */
    void reset() throws IOException {
        for (Socket socket : Set.copyOf(sockets)) {
            sockets.remove(socket);
            socket.close();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        reset();
    }

    private void serve(Socket client) throws IOException {
        try (client;
                Socket server = new Socket(LOOPBACK, port)) {
            start(() -> pump(server, client));
            pump(client, server);
        } finally {
            sockets.remove(client);
        }
    }

    private static void pump(Socket from, Socket to) throws IOException {
        try (to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        }
    }

    private interface Task {
        void run() throws IOException;
    }

    private static void start(Task task) {
        Thread.ofPlatform().daemon().name("test-relay").start(() -> {
            try {
                task.run();
            } catch (IOException ended) {
                // One side has closed, and the other follows.
            }
        });
    }
}
