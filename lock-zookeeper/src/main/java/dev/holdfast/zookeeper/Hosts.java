package dev.holdfast.zookeeper;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;

/** The servers that one session dials, in turn. It differs from ZooKeeper's own rotation where that would cost holds. */
final class Hosts implements HostProvider {
    /** In place of a second of sleep after each round. */
    private static final long ROUND_PAUSE_MILLIS = 50;

    private static final long SHORTEST_DIAL_MILLIS = 500;

    /** As few as leave time for a second dial on an ensemble, since a server that is slower than its share is never reached. */
    private static final int DIALS_PER_LEASE = 6;

    private final StaticHostProvider rotation;
    private final int dialsPerLease;
    private final AtomicBoolean started = new AtomicBoolean();

    Hosts(List<InetSocketAddress> servers, Duration lease) {
        rotation = new StaticHostProvider(servers);
        dialsPerLease = Math.clamp(lease.toMillis() / SHORTEST_DIAL_MILLIS, 1, DIALS_PER_LEASE);
    }

    /**
     * The client divides the session timeout by this to get its connect timeout, so one unanswered dial to a lone server
     * would use up the lease. It asks once before the first connection, which may be slow and has no holds to lose.
     */
    @Override
    public int size() {
        return started.getAndSet(true) ? Math.max(rotation.size(), dialsPerLease) : rotation.size();
    }

    @Override
    public InetSocketAddress next(long spinDelay) {
        return rotation.next(Math.min(spinDelay, ROUND_PAUSE_MILLIS));
    }

    @Override
    public void onConnected() {
        rotation.onConnected();
    }

    /** The list never changes. {@link Connection#reconnect} comes here, and true makes the client dial again. */
    @Override
    public boolean updateServerList(Collection<InetSocketAddress> same, InetSocketAddress connectedTo) {
        return true;
    }
}
