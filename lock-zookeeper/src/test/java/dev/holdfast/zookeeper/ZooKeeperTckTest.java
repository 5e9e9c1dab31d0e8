package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.namespace;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.ZooKeeperServer;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class ZooKeeperTckTest extends LockTck {
    private static ZooKeeperServer server;
    private static ZooKeeperServer other;
    private static Admin admin;

    @BeforeAll
    static void start() {
        server = ZooKeeperServer.start(Fixtures.QUICK_REAPER);
        other = ZooKeeperServer.start();
        admin = Admin.of(server.address());
    }

    @AfterAll
    static void stop() {
        admin.close();
        server.close();
        other.close();
    }

    @Override
    protected String url() {
        return server.url();
    }

    @Override
    protected OptionalLong liveEntries(String namespace) throws Exception {
        return admin.liveEntries(namespace);
    }

    @Override
    protected Optional<String> otherUrl() {
        return Optional.of(other.url());
    }
}
