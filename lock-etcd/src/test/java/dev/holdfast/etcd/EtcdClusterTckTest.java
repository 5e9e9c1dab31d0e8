package dev.holdfast.etcd;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.EtcdCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("long")
class EtcdClusterTckTest extends LockTck {
    private static EtcdCluster cluster;

    @BeforeAll
    static void start() {
        cluster = EtcdCluster.start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Override
    protected String url() {
        return cluster.url();
    }
}
