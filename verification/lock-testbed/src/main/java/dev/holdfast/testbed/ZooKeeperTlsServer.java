package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;

/** One ZooKeeper server that speaks TLS and wants a client's certificate. Its URL also has a digest user. */
public final class ZooKeeperTlsServer extends SingleServer {
    private final Certificates certificates;

    private ZooKeeperTlsServer(Node node, Certificates certificates) {
        super(node);
        this.certificates = certificates;
    }

    /** Starts a server that shows {@code identity}, and trusts the authority, which the caller closes afterwards. */
    public static ZooKeeperTlsServer start(Certificates certificates, Certificates.Identity identity) {
        LocalProcess process = ZooKeeperServer.process(
                "clientPort=" + Ports.free(),
                "secureClientPortAddress=127.0.0.1",
                "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
                "ssl.keyStore.location=" + identity.keyStore(),
                "ssl.keyStore.password=" + Certificates.PASSWORD,
                "ssl.trustStore.location=" + certificates.authority());
        String configuration =
                Unchecked.get(() -> Files.readString(process.directory().resolve("zoo.cfg")));
        process.write("zoo.cfg", configuration + "\nsecureClientPort=" + process.port());
        return new ZooKeeperTlsServer(process.readyWhen(() -> Ports.accepts(process.port())), certificates);
    }

    @Override
    public String url() {
        return "zookeeper://holdfast:testbed-digest-secret@" + address()
                + "?tls-ca=" + escape(certificates.authority())
                + "&tls-keystore=" + escape(certificates.client("holdfast").keyStore())
                + "&tls-keystore-password=" + Certificates.PASSWORD;
    }

    private static String escape(Path file) {
        return URLEncoder.encode(file.toString(), UTF_8).replace("+", "%20");
    }
}
