package dev.holdfast.zookeeper;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.ServerCnxnFactory;

/** A server in this JVM, whose counters and sessions a test can reach. It never removes a container by itself. */
final class InsideServer implements AutoCloseable {
    private final org.apache.zookeeper.server.ZooKeeperServer server;
    private final ServerCnxnFactory connections;

    InsideServer(Path directory) throws Exception {
        server = new org.apache.zookeeper.server.ZooKeeperServer(directory.toFile(), directory.toFile(), 200);
        server.setMaxSessionTimeout(120_000);
        connections = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        connections.startup(server);
    }

    String address() {
        return "127.0.0.1:" + connections.getLocalPort();
    }

    String url() {
        return "zookeeper://" + address();
    }

    DataTree tree() {
        return server.getZKDatabase().getDataTree();
    }

    long transactions() {
        return server.getZxid();
    }

    long requests() {
        return server.serverStats().getPacketsReceived();
    }

    /** The watched paths below a node. */
    Set<String> watched(String below) {
        return tree().getWatchesByPath().toMap().entrySet().stream()
                .filter(watch -> watch.getKey().startsWith(below + "/")
                        && !watch.getValue().isEmpty())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    void expireOwnerOf(String node) {
        server.expire(tree().getNode(node).stat.getEphemeralOwner());
    }

    @Override
    public void close() throws IOException {
        connections.shutdown();
        server.getTxnLogFactory().close();
    }
}
