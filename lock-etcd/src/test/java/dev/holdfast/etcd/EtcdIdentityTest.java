package dev.holdfast.etcd;

import static dev.holdfast.etcd.Waits.eventually;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.spi.Request.Action.TRY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.Ports;
import io.etcd.jetcd.Client;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How a client tells one etcd cluster from another. */
class EtcdIdentityTest {
    private static final String LOGINS = "grpc_server_started_total{grpc_method=\"Authenticate\"";

    @Test
    void twoClustersWithTheSameClusterIdAreRefused() {
        String peer = "http://127.0.0.1:" + Ports.free();
        String[] alike = {"--initial-advertise-peer-urls=" + peer, "--initial-cluster=only=" + peer};
        try (EtcdServer one = EtcdServer.start(alike);
                EtcdServer two = EtcdServer.start(alike)) {
            assertThat(clusterId(one)).isEqualTo(clusterId(two));
            assertThatThrownBy(() ->
                            LockClient.connect(one.url() + "," + two.address()).close())
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("not one cluster");
        }
    }

    @Test
    void storeOnTheApplicationsClientAsksForAResyncBeforeAnotherClusterGrants() {
        try (EtcdServer one = EtcdServer.start();
                EtcdServer two = EtcdServer.start();
                FaultProxy address = FaultProxy.to(one.address());
                Client client = client(address.endpoint());
                BareStore bare = new BareStore(client, "moved")) {
            address.moveTo(two.address());
            address.reset();

            eventually().ignoreExceptions().until(() -> {
                Claim claim = bare.claim("stock");
                boolean granted = bare.apply(TRY, claim) instanceof Outcome.Granted;
                bare.apply(RELEASE, claim);
                return granted;
            });
            assertThat(bare.notices).contains("resync");
        }
    }

    @Test
    @Tag("long")
    void checksUseThePresentTokenAndLogInOnlyToAnotherCluster() throws Exception {
        try (EtcdServer one = startWithUser();
                EtcdServer two = startWithUser();
                Admin admin = new Admin(one.leader());
                FaultProxy address = FaultProxy.to(one.address());
                LockClient client = LockClient.connect("etcd://root:secret@" + address.endpoint() + "?lease=6s")) {
            Hold hold = Waits.take(client, "stock");
            long logins = admin.metric(LOGINS);
            assertThat(logins).isPositive();
            Waits.staysValid(hold, Duration.ofSeconds(5));
            assertThat(admin.metric(LOGINS)).isEqualTo(logins);

            address.moveTo(two.address());

            eventually().until(() -> !hold.isValid());
        }
    }

    private static EtcdServer startWithUser() throws IOException, InterruptedException {
        EtcdServer server = EtcdServer.start("--bcrypt-cost=4");
        try (Admin admin = new Admin(server.leader())) {
            assertThat(admin.etcdctl("user", "add", "root:secret").waitFor()).isZero();
            assertThat(admin.etcdctl("auth", "enable").waitFor()).isZero();
        }
        return server;
    }

    private static long clusterId(EtcdServer server) {
        try (Client client = client(server.address())) {
            return client.getKVClient()
                    .get(Layout.bytes("any"))
                    .join()
                    .getHeader()
                    .getClusterId();
        }
    }

    private static Client client(String address) {
        return Client.builder().endpoints("http://" + address).build();
    }
}
