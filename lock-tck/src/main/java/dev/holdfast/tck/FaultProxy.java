package dev.holdfast.tck;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * A TCP proxy on a loopback port, which misbehaves on request. Faults add up, apply to open and new connections alike,
 * and last until {@link #heal}. It is thread-safe. The server need not be running yet.
 */
public final class FaultProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final Way requests = new Way();
    private final Way replies = new Way();
    private volatile String target;
    private volatile InetSocketAddress server;
    private volatile boolean refusing;
    private volatile BooleanSupplier ignoring = () -> false;

    private FaultProxy(String target) throws IOException {
        this.target = target;
        this.server = addressOf(target);
        this.listener = new ServerSocket(0, 256, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    }

    /** Starts a healthy proxy to {@code host:port}, on a free port. */
    public static FaultProxy to(String endpoint) {
        try {
            FaultProxy proxy = new FaultProxy(endpoint);
            start(proxy::accept);
            return proxy;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot open a loopback port for a proxy to " + endpoint, e);
        }
    }

    /** Where clients connect, as {@code 127.0.0.1:port}. */
    public String endpoint() {
        return "127.0.0.1:" + port();
    }

    /** The port of {@link #endpoint}. */
    public int port() {
        return listener.getLocalPort();
    }

    /** The server's {@code host:port}. */
    public String target() {
        return target;
    }

    /** Sends new connections to another {@code host:port} from now on. Open ones stay with the old server. */
    public void moveTo(String endpoint) {
        server = addressOf(endpoint);
        target = endpoint;
    }

    /** A partition: nothing passes either way, not even a close. What was sent arrives late, after {@link #heal}. */
    public void cut() {
        cutRequests();
        cutReplies();
    }

    /** As {@link #cut}, only towards the server. */
    public void cutRequests() {
        requests.cut(true);
    }

    /** As {@link #cut}, only towards the client. */
    public void cutReplies() {
        replies.cut(true);
    }

    /** Lets requests through and discards the replies. {@link #heal} resets the connections that lost any. */
    public void dropReplies() {
        replies.dropping = true;
    }

    /** Makes data late in each direction, by between once and twice {@code delay}. */
    public void delay(Duration delay) {
        requests.delayNanos = delay.toNanos();
        replies.delayNanos = delay.toNanos();
    }

    /** Resets the open connections, once. Data that a cut held back is lost. */
    public void reset() {
        links.forEach(Link::reset);
    }

    /** Resets the open connections and each new one, as if the server were down. */
    public void refuse() {
        refusing = true;
        reset();
    }

    /** Asks about each new connection, and neither answers nor ends one that is to be ignored. */
    void ignoreConnectionsWhen(BooleanSupplier condition) {
        ignoring = condition;
    }

    /** Ends every fault. */
    public void heal() {
        ignoring = () -> false;
        refusing = false;
        replies.dropping = false;
        links.stream().filter(link -> link.damaged).forEach(Link::reset);
        delay(Duration.ZERO);
        requests.cut(false);
        replies.cut(false);
    }

    /** How many connections are open. */
    public int connections() {
        return links.size();
    }

    @Override
    public void close() {
        refuse();
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Link link = new Link(listener.accept());
                links.add(link);
                if (refusing) {
                    link.reset();
                } else if (ignoring.getAsBoolean()) {
                    link.damaged = true;
                } else {
                    start(link::run);
                }
            } catch (IOException closed) {
                // The loop ends if it was the listener that closed.
            }
        }
    }

    private static InetSocketAddress addressOf(String endpoint) {
        int colon = endpoint.lastIndexOf(':');
        return new InetSocketAddress(endpoint.substring(0, colon), Integer.parseInt(endpoint.substring(colon + 1)));
    }

    private static void start(Runnable task) {
        Thread thread = new Thread(null, task, "tck-proxy", 256 * 1024);
        thread.setDaemon(true);
        thread.start();
    }

    /** The faults of one direction. */
    private static final class Way {
        volatile boolean dropping;
        volatile long delayNanos;
        private boolean cut;

        synchronized void cut(boolean value) {
            cut = value;
            notifyAll();
        }

        synchronized void signal() {
            notifyAll();
        }

        synchronized void awaitOpen(Link link) throws InterruptedException {
            while (cut && !link.client.isClosed()) {
                wait();
            }
        }
    }

    /** One client's connection, and the proxy's own to the server. */
    private final class Link {
        final Socket client;
        final Socket upstream = new Socket();
        volatile boolean damaged;

        Link(Socket client) {
            this.client = client;
        }

        void run() {
            try {
                requests.awaitOpen(this);
                upstream.connect(server, 5000);
                upstream.setTcpNoDelay(true);
                client.setTcpNoDelay(true);
            } catch (IOException | InterruptedException e) {
                reset();
                return;
            }
            start(() -> pump(upstream, client, replies));
            pump(client, upstream, requests);
        }

        private void pump(Socket from, Socket to, Way way) {
            byte[] buffer = new byte[32 * 1024];
            try {
                for (int count = read(from, buffer); count >= 0; count = read(from, buffer)) {
                    TimeUnit.NANOSECONDS.sleep(way.delayNanos);
                    way.awaitOpen(this);
                    if (way.dropping || (damaged && way == replies)) {
                        damaged = true;
                        if (!way.dropping) {
                            break;
                        }
                    } else {
                        write(to, buffer, count);
                    }
                }
                way.awaitOpen(this);
                end(false);
            } catch (InterruptedException e) {
                reset();
            }
        }

        private int read(Socket from, byte[] buffer) {
            try {
                return from.getInputStream().read(buffer);
            } catch (IOException ended) {
                return -1;
            }
        }

        private void write(Socket to, byte[] buffer, int count) {
            try {
                to.getOutputStream().write(buffer, 0, count);
            } catch (IOException ended) {
                // The pump that reads from that socket passes its end on, once its own direction is open.
            }
        }

        void reset() {
            end(true);
        }

        private void end(boolean abruptly) {
            links.remove(this);
            for (Socket socket : new Socket[] {client, upstream}) {
                try (socket) {
                    socket.setSoLinger(abruptly, 0);
                } catch (IOException alreadyClosed) {
                    // Both pumps end the link.
                }
            }
            requests.signal();
            replies.signal();
        }
    }
}
