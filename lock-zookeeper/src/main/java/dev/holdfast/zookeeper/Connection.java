package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLHandshakeException;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.ZKClientConfig;
import org.jspecify.annotations.Nullable;

/** The Curator client, ours or the application's. Curator replaces a session that has ended. */
final class Connection {
    static final int DEFAULT_PORT = 2181;

    private static final System.Logger LOG = System.getLogger(Connection.class.getName());

    /** The server does not limit its replies, and a client that meets one over its own limit drops the connection. */
    private static final int MAX_REPLY_BYTES = 64 << 20;

    private final StoreConfig config;
    private final CuratorFramework curator;
    private final String base;
    private final ZKClientConfig settings = new ZKClientConfig();
    private final @Nullable Tls tls;
    private final Map<ZooKeeper, Long> births = Collections.synchronizedMap(new WeakHashMap<>());

    private record Outage(long since) {}

    /** Null while our own client has a server. */
    private final AtomicReference<@Nullable Outage> outage = new AtomicReference<>();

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
            curator.getConnectionStateListenable().addListener((_, state) -> stateChanged(state));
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
                    Hosts hosts = new Hosts(new ConnectStringParser(servers).getServerAddresses(), config.lease());
                    ZooKeeper handle = new ZooKeeper(servers, timeout, watcher, false, hosts, settings);
                    births.put(handle, born);
                    return handle;
                });
        if (user != null) {
            builder.authorization("digest", digest(config))
                    .aclProvider(Namespace.privateTo(new Layout(base, config.namespace(), false).root()));
        }
        return builder.build();
    }

    static byte[] digest(StoreConfig config) {
        return (config.username() + ":" + config.password()).getBytes(UTF_8);
    }

    /** A socket to one server, with our own client's TLS. Connecting and each read take at most the timeout. */
    Socket dial(InetSocketAddress server) throws IOException {
        int millis = (int) config.timeout().toMillis();
        Socket plain = new Socket(Proxy.NO_PROXY);
        try {
            plain.connect(new InetSocketAddress(server.getHostString(), server.getPort()), millis);
            plain.setSoTimeout(millis);
            return tls == null ? plain : tls.secure(plain, server);
        } catch (IOException e) {
            plain.close();
            throw e;
        }
    }

    private void stateChanged(ConnectionState state) {
        if (state.isConnected()) {
            outage.set(null);
        } else {
            outage.compareAndSet(null, new Outage(config.nanoTime()));
        }
    }

    /**
     * Replaces our own session if it has been without a server for twice its timeout, so that no hold is valid. A server
     * that has replaced ours turns it away without ending it. Curator should end it then, but counts that time on the wall
     * clock, which may have been set back.
     */
    void replaceDeadSession() {
        Outage current = outage.get();
        ZooKeeper handle = handle();
        if (current == null || handle == null || handle.getState().isConnected()) {
            return;
        }
        long timeout = Math.max(config.lease().toNanos(), MILLISECONDS.toNanos(handle.getSessionTimeout()));
        long now = config.nanoTime();
        Long born = births.get(handle);
        if (born != null
                && Math.min(now - current.since(), now - born) > 2 * timeout
                && outage.compareAndSet(current, new Outage(now))) {
            Thread.ofPlatform().name("holdfast-zookeeper-close").daemon().start(this::resetSession);
        }
    }

    private void resetSession() {
        try {
            if (curator.getState() == CuratorFrameworkState.STARTED) {
                curator.getZookeeperClient().reset();
            }
        } catch (Exception e) {
            LOG.log(System.Logger.Level.DEBUG, "Could not replace a ZooKeeper session", e);
        }
    }

    /** Drops our own connection, and keeps its session. It may block. */
    void reconnect() {
        ZooKeeper handle = handle();
        try {
            if (handle != null && handle.getState().isConnected()) {
                handle.updateServerList(connectString());
                // The client notices that the socket is closed when it next has something to send.
                handle.sync("/", (rc, path, context) -> {}, null);
            }
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "Could not leave a ZooKeeper server", e);
        }
    }

    /**
     * A time that the servers' tick does not exceed. They do not tell it, but grant no session of less than two ticks. So
     * this asks for half of a session's timeout, which shows whether that is four ticks or more.
     */
    Duration longestTick(ZooKeeper handle) {
        Duration timeout = Duration.ofMillis(handle.getSessionTimeout());
        try (ShortSession session = new ShortSession(connectString(), timeout.dividedBy(2), handle.getClientConfig())) {
            return session.grantedTimeout(timeout)
                    .completeOnTimeout(timeout, config.timeout().toMillis(), MILLISECONDS)
                    .join()
                    .dividedBy(2);
        } catch (IOException e) {
            return timeout.dividedBy(2);
        }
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
        return new ConnectStringParser(connectString());
    }

    private String connectString() {
        return curator.getZookeeperClient().getCurrentConnectionString();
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
            checkHandshake();
        }
        throw new LockUnavailableException(
                "Cannot reach ZooKeeper at " + config + " within " + millis + " ms. Check the"
                        + " address, that a majority of the servers is up, and that tls=true is set if and only if the port"
                        + " is a secure one.");
    }

    /** Throws if a TLS handshake fails. The ZooKeeper client only logs why, and tries again for ever. */
    private void checkHandshake() {
        try (Socket socket = dial(servers().getFirst())) {
            socket.setSoTimeout((int) Math.min(1000, config.timeout().toMillis()));
            // In TLS 1.3 the server's verdict on our certificate comes after the handshake.
            socket.getInputStream().read();
        } catch (SSLHandshakeException e) {
            throw new LockConfigException(Tls.explain(config, e));
        } catch (IOException ignored) {
            // Not a matter of certificates.
        }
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
        Thread closer =
                Thread.ofPlatform().name("holdfast-zookeeper-close").daemon().start(curator::close);
        long deadline = System.nanoTime() + closeWait().toNanos();
        while (handle != null && handle.getState().isConnected() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(500_000);
        }
        if (handle == null || handle.getState().isAlive()) {
            closer.interrupt();
        }
        // A web application's loader refuses the classes that those threads still need, once the application has
        // stopped.
        boolean unloadable = !ClassLoader.getSystemClassLoader().equals(ZooKeeper.class.getClassLoader());
        while (unloadable && closer.isAlive() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(500_000);
        }
    }

    Duration closeWait() {
        return Collections.min(List.of(config.timeout(), Duration.ofSeconds(1)));
    }
}
