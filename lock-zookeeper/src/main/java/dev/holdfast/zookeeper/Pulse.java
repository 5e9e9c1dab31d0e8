package dev.holdfast.zookeeper;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;

/**
 * Probes an ensemble's member between heartbeats. Each probe gives the {@link SessionLease} a later contact to credit.
 * And it leaves a member that has gone silent while the holds are still valid: the ZooKeeper client would wait for two
 * thirds of the lease.
 */
final class Pulse implements AutoCloseable {
    private static final int PROBES_PER_LEASE = 20;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("holdfast-zookeeper-pulse").daemon().factory());
    private final Supplier<Tree> current;
    private final Connection connection;
    private final long patience;
    private long replies;
    private long silentBeats;
    private boolean probing;

    @SuppressWarnings("FutureReturnValueIgnored")
    Pulse(Serial serial, Supplier<Tree> current, Connection connection, Duration lease) {
        this.current = current;
        this.connection = connection;
        long period = lease.toNanos() / PROBES_PER_LEASE;
        // Moving takes up to a second, so a shorter silence is better waited out. Beats are counted, not timed, so
        // that a pause of this JVM does not count against the server.
        this.patience = Math.max(2, Math.ceilDiv(SECONDS.toNanos(1), period));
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
        } else if (connection.isOwn() && silentBeats == patience && !timer.isShutdown()) {
            timer.execute(connection::reconnect);
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
