package dev.holdfast.zookeeper;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.ZooKeeperTlsServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** With a client certificate and a digest user. */
@Tag("long")
class ZooKeeperTlsTckTest extends LockTck {
    private static Certificates certificates;
    private static ZooKeeperTlsServer server;

    @BeforeAll
    static void start() {
        certificates = Certificates.create();
        server = ZooKeeperTlsServer.start(certificates, certificates.server());
    }

    @AfterAll
    static void stop() {
        server.close();
        certificates.close();
    }

    @Override
    protected String url() {
        return server.url();
    }
}
