package dev.holdfast.tck;

import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A store in this JVM behind a TCP port, so that proxies can come between. It answers each byte with its port, and a
 * {@link DialledStore} then uses the data of the server that answered.
 */
final class DialledServer implements AutoCloseable {
    private static final Map<Integer, DialledServer> BY_PORT = new ConcurrentHashMap<>();

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    private final Map<String, BrokenServer> namespaces = new ConcurrentHashMap<>();

    DialledServer() throws IOException {
        BY_PORT.put(listener.getLocalPort(), this);
        Thread.ofPlatform().daemon().start(this::accept);
    }

    static BrokenServer data(int port, String namespace) {
        return BY_PORT.get(port).namespaces.computeIfAbsent(namespace, absent -> new BrokenServer(Defect.NONE));
    }

    String url(ConnectionDefect defect) {
        return "dialled://127.0.0.1:" + listener.getLocalPort() + "/" + defect;
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                Thread.ofPlatform().daemon().start(() -> serve(socket));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            socket.setTcpNoDelay(true);
            DataOutputStream out = new DataOutputStream(socket.getOutputStream());
            while (socket.getInputStream().read() >= 0) {
                out.writeInt(listener.getLocalPort());
            }
        } catch (IOException reset) {
            // The client will dial again.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
