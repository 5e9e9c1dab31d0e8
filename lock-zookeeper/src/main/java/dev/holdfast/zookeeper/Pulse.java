package dev.holdfast.zookeeper;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.apache.zookeeper.ZooKeeper;

/**
 * Probes an ensemble's member between heartbeats. Each probe gives the {@link SessionLease} a later contact to credit.
 * And it leaves a member that has gone silent while the holds are still valid: the ZooKeeper client would wait for two
 * thirds of the lease.
 */
final class Pulse implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Pulse.class.getName());
    private static final int PROBES_PER_LEASE = 20;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "holdfast-zookeeper-pulse");
        thread.setDaemon(true);
        return thread;
    });
    private final Supplier<Tree> current;
    private final boolean mayMove;
    private final long patience;
    private long replies;
    private long silentBeats;
    private boolean probing;

    @SuppressWarnings("FutureReturnValueIgnored")
    Pulse(Serial serial, Supplier<Tree> current, Duration lease, boolean mayMove) {
        this.current = current;
        this.mayMove = mayMove;
        long period = lease.toNanos() / PROBES_PER_LEASE;
        // Moving takes up to a second, so a shorter silence is better waited out. Beats are counted, not timed, so
        // that a pause of this JVM does not count against the server.
        this.patience = Math.max(2, (SECONDS.toNanos(1) + period - 1) / period);
        timer.scheduleWithFixedDelay(() -> serial.execute(this::beat), period, period, NANOSECONDS);
    }

    private void beat() {
        Tree tree = current.get();
        Session session = tree.session();
        boolean silent = probing
                && session.replies() == replies
                && session.handle().getState().isConnected();
        silentBeats = silent ? silentBeats + 1 : 0;
        replies = session.replies();
        if (!probing) {
            probing = true;
            Futures.inBackground(session.stat(tree.layout().root()).thenRun(() -> probing = false));
        } else if (mayMove && silentBeats == patience && !timer.isShutdown()) {
            timer.execute(() -> move(session.handle()));
        }
    }

    private static void move(ZooKeeper handle) {
        try {
            handle.getTestable().closeSocket();
            // The client notices that the socket is closed when it next has something to send.
            handle.sync("/", (rc, path, context) -> {}, null);
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "Could not leave a silent ZooKeeper server", e);
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
