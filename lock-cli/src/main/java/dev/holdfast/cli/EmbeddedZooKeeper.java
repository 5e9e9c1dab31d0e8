package dev.holdfast.cli;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** A real, single ZooKeeper server inside the demo's JVM, on a free loopback port. */
final class EmbeddedZooKeeper implements AutoCloseable {
    private static final int TICK_MILLIS = 500;
    private static final int MAX_CONNECTIONS = 60;

    private final ZooKeeperServer server;
    private final ServerCnxnFactory connections;

    @SuppressWarnings("AddressSelection") // a literal address, which the URL repeats
    EmbeddedZooKeeper(Path folder) throws IOException, InterruptedException {
        System.setProperty("zookeeper.preAllocSize", "1024"); // in KB; the default would reserve 64 MB
        Files.createDirectories(folder);
        server = new ZooKeeperServer(folder.toFile(), folder.toFile(), TICK_MILLIS);
        connections = ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", 0), MAX_CONNECTIONS);
        connections.startup(server);
    }

    String url() {
        return "zookeeper://127.0.0.1:" + connections.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        connections.shutdown();
        server.getTxnLogFactory().close();
    }
}
