package dev.holdfast.etcd;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.EtcdServer;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class EtcdTckTest extends LockTck {
    private static EtcdServer server;
    private static EtcdServer other;
    private static Admin admin;

    @BeforeAll
    static void start() {
        server = EtcdServer.start();
        other = EtcdServer.start();
        admin = new Admin(server.leader());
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
    protected OptionalLong liveEntries(String namespace) {
        return OptionalLong.of(admin.keys("holdfast/" + namespace + "/").size());
    }

    @Override
    protected Optional<String> otherUrl() {
        return Optional.of(other.url());
    }
}
