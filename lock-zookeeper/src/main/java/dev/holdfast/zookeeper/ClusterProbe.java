package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.spi.ClusterCheck;
import dev.holdfast.spi.StoreConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Reads an ensemble's identity. ZooKeeper has no cluster id, so it is the transaction and the millisecond that created the
 * namespace's root. Reading those takes a session, which costs two writes and a dozen lines of log. So a known member is
 * only asked for {@code srvr}, and passes if its latest transaction lies between two of this client's own writes.
 */
final class ClusterProbe implements ClusterCheck.Probe {
    private static final int LONGEST_STATUS = 4096;
    private static final Pattern ZXID = Pattern.compile("^Zxid: 0x([0-9a-f]{1,16})$", Pattern.MULTILINE);

    private final StoreConfig config;
    private final Connection connection;
    private final String root;
    private final Supplier<CompletableFuture<Stat>> writeRoot;
    private final Set<String> members = ConcurrentHashMap.newKeySet();
    private final Map<String, SSLHandshakeException> handshakeFailures = new ConcurrentHashMap<>();

    /** With a way to write to the root in this client's session, which gives the root as it then is. */
    ClusterProbe(StoreConfig config, Connection connection, String root, Supplier<CompletableFuture<Stat>> writeRoot) {
        this.config = config;
        this.connection = connection;
        this.root = root;
        this.writeRoot = writeRoot;
        if (endpoints().size() == 1) {
            members.addAll(endpoints());
        }
    }

    @Override
    public List<String> endpoints() {
        return config.endpoints(Connection.DEFAULT_PORT);
    }

    @Override
    public String clusterOfConnection() throws ExecutionException, InterruptedException {
        connection.replaceDeadSession();
        return identity(writeRoot.get().get());
    }

    @Override
    public String clusterAt(String endpoint)
            throws ExecutionException, InterruptedException, IOException, KeeperException {
        Stat ours = rootIfConnected();
        long zxid = latestZxid(endpoint);
        if (ours != null && members.contains(endpoint) && isRecent(zxid, ours)) {
            return identity(ours);
        }
        Stat theirs = rootAt(endpoint);
        members.remove(endpoint);
        if (ours != null && theirs != null && identity(theirs).equals(identity(ours))) {
            if (!isRecent(theirs.getMzxid(), ours)) {
                return "a backup of " + identity(ours);
            }
            members.add(endpoint);
        }
        return theirs == null ? ClusterCheck.UNUSED : identity(theirs);
    }

    @Override
    public void reconnect() {
        connection.reconnect();
    }

    /** Why TLS failed with a server when it was last dialled. The ZooKeeper client only logs that. */
    @Nullable
    SSLHandshakeException handshakeFailure() {
        return handshakeFailures.values().stream().findAny().orElse(null);
    }

    private static String identity(Stat root) {
        return Long.toHexString(root.getCzxid()) + "@" + root.getCtime();
    }

    private @Nullable Stat rootIfConnected() throws InterruptedException {
        try {
            return writeRoot.get().get(config.timeout().toNanos() / 3, NANOSECONDS);
        } catch (ExecutionException | TimeoutException disconnected) {
            return null;
        }
    }

    /** Whether our own ensemble has reached this transaction id since it wrote {@code before}. */
    private boolean isRecent(long zxid, Stat before) throws ExecutionException, InterruptedException {
        return zxid == before.getMzxid()
                || (zxid > before.getMzxid() && zxid <= writeRoot.get().get().getMzxid());
    }

    /** It is -1 if the server does not say. The library's own call for this logs a line each time. */
    private long latestZxid(String endpoint) throws IOException {
        InetSocketAddress server =
                new ConnectStringParser(endpoint).getServerAddresses().getFirst();
        try (Socket socket = connection.dial(server)) {
            socket.getOutputStream().write("srvr".getBytes(UTF_8));
            Matcher found = ZXID.matcher(new String(socket.getInputStream().readNBytes(LONGEST_STATUS), UTF_8));
            handshakeFailures.remove(endpoint);
            return found.find() ? Long.parseUnsignedLong(found.group(1), 16) : -1;
        } catch (SSLHandshakeException e) {
            handshakeFailures.put(endpoint, e);
            throw e;
        }
    }

    private @Nullable Stat rootAt(String endpoint) throws IOException, InterruptedException, KeeperException {
        try (ShortSession session = new ShortSession(endpoint, config.lease(), connection.settings())) {
            if (config.username() != null) {
                session.handle().addAuthInfo("digest", Connection.digest(config));
            }
            // With localSessionsEnabled, a member that lags opens a session without catching up, and would look like a
            // backup.
            session.handle().sync(root, (rc, path, context) -> {}, null);
            return session.handle().exists(root, false);
        }
    }
}
