package dev.holdfast.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A loopback proxy that adds a fixed time to each round trip. As on a long wire, data on its way does not hold up the
 * data behind it, so a client that pipelines on one connection is treated as one with a pool is.
 */
// A task fails only when one end has closed, which the reader of that end passes on.
@SuppressWarnings("FutureReturnValueIgnored")
final class DelayLine implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress());
    private final ExecutorService readers = Executors.newCachedThreadPool();
    private final int serverPort;
    private final Duration delay;

    DelayLine(int serverPort, Duration delay) throws IOException {
        this.serverPort = serverPort;
        this.delay = delay;
        readers.submit(this::accept);
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    private boolean accept() throws IOException {
        Socket client = listener.accept();
        readers.submit(this::accept);
        Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
        readers.submit(() -> pass(server, client, 0));
        return pass(client, server, delay.toNanos());
    }

    private static boolean pass(Socket from, Socket to, long delayNanos) throws IOException {
        ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
        try {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[32 * 1024];
            for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
                byte[] data = Arrays.copyOf(buffer, count);
                Callable<Boolean> write = () -> {
                    to.getOutputStream().write(data);
                    return true;
                };
                writer.schedule(write, delayNanos, TimeUnit.NANOSECONDS);
            }
            return true;
        } finally {
            Callable<Boolean> close = () -> {
                to.close();
                return true;
            };
            writer.schedule(close, delayNanos, TimeUnit.NANOSECONDS);
            writer.shutdown();
        }
    }

    /** Stops accepting. Each open connection ends with its client or the server. */
    @Override
    public void close() throws IOException {
        listener.close();
        readers.shutdown();
    }
}
