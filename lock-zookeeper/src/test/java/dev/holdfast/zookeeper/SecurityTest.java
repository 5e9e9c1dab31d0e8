package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.client;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static dev.holdfast.zookeeper.Fixtures.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.ZooKeeperServer;
import dev.holdfast.testbed.ZooKeeperTlsServer;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecurityTest {
    private static final String PASSWORD = "p@ss #%2F+:/word";
    private static final int LEAST =
            ZooDefs.Perms.CREATE | ZooDefs.Perms.DELETE | ZooDefs.Perms.READ | ZooDefs.Perms.WRITE;

    private static Certificates certificates;
    private static ZooKeeperTlsServer secure;
    private static ZooKeeperServer plain;
    private static Admin operator;

    private final String space = namespace();

    @BeforeAll
    static void start() {
        certificates = Certificates.create();
        secure = ZooKeeperTlsServer.start(certificates, certificates.server());
        plain = ZooKeeperServer.start();
        operator = new Admin(Admin.builder(plain.address()).authorization("digest", "operator:x1".getBytes(UTF_8)));
    }

    @AfterAll
    static void stop() {
        operator.close();
        plain.close();
        secure.close();
        certificates.close();
    }

    private LockClient.Builder as(String user, String password, String path) {
        String escaped = URLEncoder.encode(password, UTF_8).replace("+", "%20");
        return client("zookeeper://" + user + ":" + escaped + "@" + plain.address() + path, space);
    }

    private static ACL acl(int permissions, String user, String password) throws Exception {
        return new ACL(
                permissions, new Id("digest", DigestAuthenticationProvider.generateDigest(user + ":" + password)));
    }

    /** A root that the operator made, below a node that nobody else may even read. */
    private String provision(ACL... users) throws Exception {
        String base = "/" + space;
        List<ACL> acl = new ArrayList<>(List.of(users));
        acl.add(acl(ZooDefs.Perms.ALL, "operator", "x1"));
        for (String path : List.of(base, base + "/holdfast")) {
            operator.curator.create().withACL(ZooDefs.Ids.CREATOR_ALL_ACL).forPath(path);
        }
        operator.curator.create().withACL(acl).forPath(base + "/holdfast/" + space);
        return base;
    }

    private static void contend(LockClient one, LockClient two) throws Exception {
        Hold held = one.lock("a").acquire(LONG);
        CompletableFuture<Hold> waiting = two.lock("a").acquireAsync(LONG);
        eventually().until(() -> one.list("").get(0).waiters().size() == 1);
        held.close();
        try (Hold next = result(waiting)) {
            assertThat(next.token()).isGreaterThan(held.token());
        }
    }

    @Test
    void aPasswordThatChangesUnderARunningClientShowsTheServersRefusal() throws Exception {
        String base = provision(acl(ZooDefs.Perms.ALL, "shop", PASSWORD));
        try (LockClient locks = as("shop", PASSWORD, base).build()) {
            operator.curator
                    .setACL()
                    .withACL(List.of(acl(ZooDefs.Perms.ALL, "shop", "another")))
                    .forPath(base + "/holdfast/" + space);
            eventually()
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> locks.lock("a").tryAcquire().ifPresent(Hold::close))
                            .hasMessageContainingAll("NOAUTH", "username and password"));
        }
    }

    @Test
    @Tag("long")
    void aCertificateThatIsRefusedAfterAReconnectShowsInTheMessage() {
        try (Certificates others = Certificates.create();
                ZooKeeperTlsServer ofAnotherAuthority = ZooKeeperTlsServer.start(others, others.server());
                FaultProxy proxy = FaultProxy.to(secure.address());
                LockClient locks = LockClient.builder()
                        .url(secure.url().replace(secure.address(), proxy.endpoint()))
                        .namespace(space)
                        .build()) {
            proxy.moveTo(ofAnotherAuthority.address());
            proxy.reset();
            eventually()
                    .untilAsserted(
                            () -> assertThatThrownBy(() -> locks.lock("a").tryAcquire())
                                    .hasMessageContainingAll("TLS handshake", "tls-ca"));
        }
    }

    @Test
    void aDigestUsersNodesAreClosedToOthers() throws Exception {
        try (LockClient locks = as("shop", PASSWORD, "").build();
                Hold held = locks.lock("a").acquire(LONG)) {
            String lock = Admin.lock(space, "a");
            assertThatThrownBy(() -> operator.queue(lock)).isInstanceOf(KeeperException.NoAuthException.class);
            assertThatThrownBy(() -> operator.curator.delete().forPath("/holdfast/" + space))
                    .isInstanceOf(KeeperException.NoAuthException.class);
            try (Admin owner = new Admin(
                    Admin.builder(plain.address()).authorization("digest", ("shop:" + PASSWORD).getBytes(UTF_8)))) {
                assertThat(owner.curator.getACL().forPath(owner.queue(lock).get(0)))
                        .containsExactly(acl(ZooDefs.Perms.ALL, "shop", PASSWORD));
            }
            for (LockClient.Builder stranger : List.of(as("shop", "wrong-secret", ""), client(plain.url(), space))) {
                assertThatThrownBy(stranger::build)
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContaining("username and password")
                        .hasMessageNotContaining("wrong-secret");
            }
            client(plain.url(), namespace()).build().close();
            assertThat(locks.diagnose().get("default"))
                    .anyMatch(finding -> finding.subject().equals("privileges") && finding.level() == Finding.Level.OK);
            assertThat(held.isValid()).isTrue();
        }
    }

    @Test
    @Tag("long")
    void aHandshakeThatOutlastsTheTimeoutIsGivenAnother() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(secure.address())) {
            proxy.cut();
            String url = secure.url().replace(secure.address(), proxy.endpoint());
            CompletableFuture<LockClient> opening = CompletableFuture.supplyAsync(
                    client(url, space).set("holdfast.timeout", "5s").lease(LONG)::build,
                    task -> new Thread(task).start());
            // The second connection is the one that looks for the cause, once the timeout has passed.
            eventually().until(() -> proxy.connections() > 1);
            proxy.heal();
            try (LockClient locks = result(opening);
                    Hold held = locks.lock("a").acquire(LONG)) {
                assertThat(held.isValid()).isTrue();
            }
        }
    }

    @Test
    void createDeleteReadAndWriteOnTheRootAreEnough() throws Exception {
        String base = provision(acl(LEAST, "shop", PASSWORD));
        try (LockClient one = as("shop", PASSWORD, base).build();
                LockClient two = as("shop", PASSWORD, base).build()) {
            contend(one, two);
        }
    }

    @Test
    void usersWhoMayAdministerTheRootShareIt() throws Exception {
        String base = provision(acl(ZooDefs.Perms.ALL, "old", "one"), acl(ZooDefs.Perms.ALL, "new", "two"));
        try (LockClient one = as("old", "one", base).build();
                LockClient two = as("new", "two", base).build()) {
            contend(one, two);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {ZooDefs.Perms.CREATE, ZooDefs.Perms.DELETE, ZooDefs.Perms.READ, ZooDefs.Perms.WRITE})
    void aMissingPrivilegeIsRefusedAtConnect(int missing) throws Exception {
        String base = provision(acl(LEAST & ~missing, "shop", PASSWORD));
        assertThatThrownBy(as("shop", PASSWORD, base)::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("ACLs");
    }

    @Test
    void locksOverTlsWithAClientCertificate() throws Exception {
        try (LockClient one = client(secure.url(), space).build();
                LockClient two = client(secure.url(), space).build()) {
            contend(one, two);
        }
    }

    @Test
    void aServerThatNoTrustedAuthoritySignedIsRefused() {
        assertRefused("zookeeper://" + secure.address() + "?tls=true", "certification path");
    }

    @Test
    void aCertificateForAnotherHostIsRefused() {
        try (ZooKeeperTlsServer impostor = ZooKeeperTlsServer.start(certificates, certificates.wrongHost())) {
            assertRefused(impostor.url(), "No subject alternative");
        }
    }

    @Test
    void badOptionsAreRefusedWithoutShowingASecret() {
        assertRefused(secure.url().replace(Certificates.PASSWORD, "wrong-secret"), "Cannot load the TLS files");
        assertRefused(secure.url() + "&tls=false", "tls=false");
        assertRefused(plain.url() + "?tls-ca=a-pasted-secret", "Cannot read tls-ca");
        assertRefused(plain.url() + "?tls-keystore=a-pasted-secret", "tls-keystore");
        assertRefused(plain.url() + "?password=wrong-secret", "username");
        assertRefused(plain.url() + "/zookeeper", "not a path");
    }

    private void assertRefused(String url, String reason) {
        assertThatThrownBy(client(url, space).set("holdfast.timeout", "2s")::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining(reason)
                .hasMessageNotContaining("-secret");
    }
}
