package dev.holdfast.etcd;

import dev.holdfast.testbed.EtcdServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** Gives each class of tests a new server, and an operator's view of it. */
abstract class OneServerTest {
    static final String LOCKS = "holdfast/default/locks/";

    static EtcdServer server;
    static Admin admin;

    @BeforeAll
    static void start() {
        server = EtcdServer.start();
        admin = new Admin(server.leader());
    }

    @AfterAll
    static void stop() {
        admin.close();
        server.close();
    }
}
