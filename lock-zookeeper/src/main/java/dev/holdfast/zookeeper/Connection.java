package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.client.ZKClientConfig;
import org.jspecify.annotations.Nullable;

/** The Curator client, ours or the application's. Curator replaces a session that has ended. */
final class Connection {
    private static final int DEFAULT_PORT = 2181;

    /** The server does not limit its replies, and a client that meets one over its own limit drops the connection. */
    private static final int MAX_REPLY_BYTES = 64 << 20;

    private final StoreConfig config;
    private final CuratorFramework curator;
    private final String base;
    private final ZKClientConfig settings = new ZKClientConfig();
    private final @Nullable Tls tls;
    private final Map<ZooKeeper, Long> births = Collections.synchronizedMap(new WeakHashMap<>());

    /** Starts connecting. */
    Connection(StoreConfig config) {
        this.config = config;
        if (config.connection() instanceof CuratorFramework borrowed) {
            if (borrowed.getState() != CuratorFrameworkState.STARTED) {
                throw new LockConfigException("The CuratorFramework is " + borrowed.getState() + ". Start it first.");
            }
            base = basePath(borrowed.getNamespace());
            tls = null;
            curator = borrowed.usingNamespace(null);
        } else {
            base = basePath(config.path());
            tls = Tls.configure(config, settings);
            curator = build();
            curator.start();
        }
    }

    private static String basePath(String path) {
        String base = ("/" + path).replaceFirst("/$", "");
        if (!base.isEmpty() && (!Layout.isPath(base) || (base + "/").startsWith("/zookeeper/"))) {
            throw new LockConfigException(Name.quote(base) + " is not a path that ZooKeeper can store locks under");
        }
        return base;
    }

    private CuratorFramework build() {
        String user = config.username();
        String password = config.password();
        if ((user == null) != (password == null) || (user != null && (user.isEmpty() || user.contains(":")))) {
            throw new LockConfigException(
                    "Digest authentication at " + config + " needs both a password and a username without a colon");
        }
        settings.setProperty(ZKClientConfig.JUTE_MAXBUFFER, Integer.toString(MAX_REPLY_BYTES));
        CuratorFrameworkFactory.Builder builder = CuratorFrameworkFactory.builder()
                .connectString(String.join(",", config.endpoints(DEFAULT_PORT)))
                .sessionTimeoutMs((int) config.lease().toMillis())
                .connectionTimeoutMs((int)
                        Math.min(config.timeout().toMillis(), config.lease().toMillis()))
                .retryPolicy(new RetryNTimes(0, 0))
                // The addresses that servers know each other by may not be the ones that this client can use.
                .ensembleTracker(false)
                .zookeeperFactory((servers, timeout, watcher, readOnly) -> {
                    long born = config.nanoTime();
                    ZooKeeper handle = new ZooKeeper(servers, timeout, watcher, false, new Hosts(servers), settings);
                    births.put(handle, born);
                    return handle;
                });
        if (user != null) {
            builder.authorization("digest", (user + ":" + password).getBytes(UTF_8))
                    .aclProvider(Namespace.privateTo(new Layout(base, config.namespace(), false).root()));
        }
        return builder.build();
    }

    CuratorFramework curator() {
        return curator;
    }

    boolean isOwn() {
        return config.connection() == null;
    }

    String base() {
        return base;
    }

    ZKClientConfig settings() {
        return settings;
    }

    List<InetSocketAddress> servers() {
        return address().getServerAddresses();
    }

    String chroot() {
        return Objects.requireNonNullElse(address().getChrootPath(), "");
    }

    private ConnectStringParser address() {
        return new ConnectStringParser(curator.getZookeeperClient().getCurrentConnectionString());
    }

    /** Curator's current handle, which may have ended; null if it has none. */
    @Nullable
    ZooKeeper handle() {
        try {
            return curator.getZookeeperClient().getZooKeeper();
        } catch (Exception closed) {
            return null;
        }
    }

    SessionLease leaseOf(ZooKeeper handle) {
        Long born = births.get(handle);
        return new SessionLease(born == null ? config.nanoTime() : born, born == null);
    }

    void awaitConnected() throws InterruptedException {
        int servers = servers().size();
        // The client gives a server that does not answer its share of the lease, before it tries the next.
        long millis =
                config.timeout().toMillis() + (servers > 1 ? config.lease().toMillis() / servers : 0);
        if (curator.blockUntilConnected((int) millis, MILLISECONDS)) {
            return;
        }
        if (tls != null) {
            tls.explain(config, servers().get(0));
        }
        throw new LockUnavailableException(
                "Cannot reach ZooKeeper at " + config + " within " + millis + " ms. Check the"
                        + " address, that a majority of the servers is up, and that tls=true is set if and only if the port"
                        + " is a secure one.");
    }

    /**
     * Ends our own session. Curator's close waits for a server that may never answer, and the ZooKeeper client then
     * sleeps for a tenth of a second, so both happen on another thread.
     */
    void close() {
        if (!isOwn()) {
            return;
        }
        ZooKeeper handle = handle();
        Thread closer = new Thread(curator::close, "holdfast-zookeeper-close");
        closer.setDaemon(true);
        closer.start();
        long deadline = System.nanoTime() + closeWait().toNanos();
        while (handle != null && handle.getState().isConnected() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(500_000);
        }
        if (handle == null || handle.getState().isAlive()) {
            closer.interrupt();
        }
    }

    Duration closeWait() {
        return Collections.min(List.of(config.timeout(), Duration.ofSeconds(1)));
    }

    /** The usual rotation, without its second of sleep after each round, which would come out of the holds' time. */
    private static final class Hosts implements HostProvider {
        private static final long ROUND_PAUSE_MILLIS = 50;

        private final StaticHostProvider rotation;

        Hosts(String servers) {
            rotation = new StaticHostProvider(new ConnectStringParser(servers).getServerAddresses());
        }

        @Override
        public int size() {
            return rotation.size();
        }

        @Override
        public InetSocketAddress next(long spinDelay) {
            return rotation.next(Math.min(spinDelay, ROUND_PAUSE_MILLIS));
        }

        @Override
        public void onConnected() {
            rotation.onConnected();
        }

        @Override
        public boolean updateServerList(Collection<InetSocketAddress> servers, InetSocketAddress current) {
            return rotation.updateServerList(servers, current);
        }
    }
}
