package dev.holdfast.testbed;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;

/** Passes each connection on to a server, after a task that can count it or hold it up. */
public final class Relay implements AutoCloseable {
    private final ServerSocket listener =
            Unchecked.get(() -> new ServerSocket(0, 50, InetAddress.ofLiteral("127.0.0.1")));

    private Relay() {}

    /** Starts a relay to {@code host:port}, on a free port. Each connection runs the task on a thread of its own. */
    public static Relay to(String address, Runnable onDial) {
        Relay relay = new Relay();
        Thread.startVirtualThread(() -> relay.accept(URI.create("tcp://" + address), onDial));
        return relay;
    }

    /** Where clients connect. */
    public String endpoint() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    /** Stops listening. Open connections last until either side ends them. */
    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void accept(URI server, Runnable onDial) {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                Thread.startVirtualThread(() -> link(client, server, onDial));
            } catch (IOException closed) {
                // The loop ends if it was the listener that closed.
            }
        }
    }

    private static void link(Socket client, URI server, Runnable onDial) {
        onDial.run();
        try (client;
                Socket upstream = new Socket(server.getHost(), server.getPort())) {
            Thread.startVirtualThread(() -> pump(client, upstream));
            pump(upstream, client);
        } catch (IOException refused) {
            // The client sees its connection end.
        }
    }

    private static void pump(Socket from, Socket to) {
        try (to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException ended) {
            // Either side may end the connection.
        }
    }
}
