package dev.holdfast.etcd;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.EtcdTlsServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** The whole kit over TLS, as a user with the least privileges. */
@Tag("long")
class EtcdTlsTckTest extends LockTck {
    private static EtcdTlsServer server;

    @BeforeAll
    static void start() {
        server = EtcdTlsServer.start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Override
    protected String url() {
        return server.url();
    }
}
