package dev.holdfast.etcd;

import dev.holdfast.testbed.ConsensusStoreContract;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.SingleServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class EtcdContractTest extends ConsensusStoreContract {
    private static EtcdServer first;
    private static EtcdServer second;

    @BeforeAll
    static void start() {
        first = EtcdServer.start();
        second = EtcdServer.start();
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
    }

    @Override
    protected SingleServer first() {
        return first;
    }

    @Override
    protected SingleServer second() {
        return second;
    }

    @Override
    protected SingleServer startServer() {
        return EtcdServer.start();
    }
}
