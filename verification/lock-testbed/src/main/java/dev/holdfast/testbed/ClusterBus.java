package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.function.Predicate;

/** Stands in front of one Redis Cluster node's bus, and ends the connections of the nodes that are cut off from it. */
final class ClusterBus implements AutoCloseable {
    // Every message has its sender's id at this place in its header.
    private static final int SENDER_AT = 40;
    private static final int SENDER_LENGTH = 40;

    /** Where the other nodes connect. */
    final int port = Ports.free();

    /** Where the node really listens. */
    final int serverPort = Ports.free();

    private final ServerSocket listener =
            Unchecked.get(() -> new ServerSocket(port, 64, InetAddress.getLoopbackAddress()));
    private final Predicate<String> isCutOff;

    ClusterBus(Predicate<String> isCutOff) {
        this.isCutOff = isCutOff;
        start(() -> {
            while (!listener.isClosed()) {
                Socket peer = listener.accept();
                start(() -> serve(peer));
            }
        });
    }

    @Override
    public void close() {
        Unchecked.run(listener::close);
    }

    private void serve(Socket peer) throws IOException {
        try (peer;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            byte[] header = peer.getInputStream().readNBytes(SENDER_AT + SENDER_LENGTH);
            if (header.length == SENDER_AT + SENDER_LENGTH) {
                String sender = new String(header, SENDER_AT, SENDER_LENGTH, US_ASCII);
                server.getOutputStream().write(header);
                start(() -> pump(server, peer, sender));
                pump(peer, server, sender);
            }
        }
    }

    private void pump(Socket from, Socket to, String sender) throws IOException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[8192];
            for (int count = from.getInputStream().read(buffer);
                    count >= 0 && !isCutOff.test(sender);
                    count = from.getInputStream().read(buffer)) {
                to.getOutputStream().write(buffer, 0, count);
            }
        }
    }

    private interface Task {
        void run() throws IOException;
    }

    private static void start(Task task) {
        Thread thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (IOException ended) {
                        // A node died, or the other direction closed the sockets. Its peer connects again.
                    }
                },
                "testbed-cluster-bus");
        thread.setDaemon(true);
        thread.start();
    }
}
