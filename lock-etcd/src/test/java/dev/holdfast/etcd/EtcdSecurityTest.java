package dev.holdfast.etcd;

import static dev.holdfast.etcd.Waits.LONG;
import static dev.holdfast.etcd.Waits.queue;
import static dev.holdfast.etcd.Waits.staysValid;
import static dev.holdfast.etcd.Waits.take;
import static dev.holdfast.testbed.EtcdTlsServer.USER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.EtcdTlsServer;
import dev.holdfast.testbed.LocalProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** TLS, client certificates, users and their privileges. Tokens last one second unused. */
class EtcdSecurityTest {
    private static EtcdTlsServer server;
    private static String address;

    @BeforeAll
    static void start() {
        server = EtcdTlsServer.start("--auth-token-ttl=1");
        address = server.leader().address();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void everythingWorksAfterATokenHasExpired() {
        // Heartbeats are 3 s apart, so each meets an expired token.
        try (LockClient holder = LockClient.connect(server.url() + "&lease=15s");
                LockClient waiter = LockClient.connect(server.url() + "&lease=60s")) {
            Hold first = take(holder, "token");
            staysValid(first, Duration.ofMillis(3500));
            waiter.lock("other").tryAcquire().orElseThrow().close();
            CompletableFuture<Hold> waiting = queue(waiter, "token");
            // A change to any user outdates the tokens of all.
            server.administer("role", "add", "unrelated");
            first.close();
            waiting.join().close();
            assertThat(holder.inspect("token")).isEmpty();
        }
    }

    @Test
    void aCertificatesCommonNameIsAUser() {
        try (LockClient client = LockClient.connect("etcd://" + address + "?" + server.tlsOptions(USER));
                Hold hold = take(client, "by-certificate")) {
            assertThat(client.list("by-"))
                    .singleElement()
                    .matches(lock -> lock.holders().get(0).token() == hold.token());
            assertThat(client.diagnose().get("default")).noneMatch(finding -> finding.level() == Finding.Level.ERROR);
        }
    }

    @Test
    void oneNamespacesPrefixIsAllThatAUserNeeds() {
        server.administer("user", "add", "shop", "--no-password");
        server.administer("role", "add", "shop");
        server.administer("role", "grant-permission", "shop", "--prefix", "readwrite", "holdfast/shop/");
        server.administer("user", "grant-role", "shop", "shop");
        String url = "etcd://" + address + "?" + server.tlsOptions("shop");

        try (LockClient holder = LockClient.connect(url + "&namespace=shop");
                LockClient waiter = LockClient.connect(url + "&namespace=shop")) {
            Hold first = take(holder, "stock");
            CompletableFuture<Hold> waiting = queue(waiter, "stock");
            assertThat(holder.list("")).hasSize(1);
            first.close();
            waiting.join().close();
        }
        assertRefused(url + "&namespace=bank", "readwrite on the prefix 'holdfast/bank/'");
    }

    @Test
    void aForbiddenNativeNameDoesNotFailItsBatch() {
        server.administer("role", "grant-permission", USER, "--prefix", "readwrite", "allowed-");
        try (LockClient client = LockClient.connect(server.url() + "&layout=native")) {
            List<CompletableFuture<Hold>> holds = IntStream.range(0, 40)
                    .mapToObj(i -> client.lock((i % 2 == 0 ? "allowed-" : "forbidden-") + i)
                            .acquireAsync(LONG))
                    .toList();
            for (int i = 0; i < holds.size(); i += 2) {
                holds.get(i).join().close();
                assertThatThrownBy(holds.get(i + 1)::join).hasCauseInstanceOf(LockConfigException.class);
            }
        }
    }

    @Test
    void aWrongPasswordIsRefusedAndNotShown() {
        assertThatThrownBy(() -> LockClient.connect(
                        "etcd://" + USER + ":hunter2@" + address + "?" + server.tlsOptions("nobody")))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("username and password")
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
    }

    @Test
    void aPasswordThatChangesUnderARunningClientShowsTheServersRefusal() {
        server.administer("user", "add", "rotated", "--new-user-password=hunter2");
        server.administer("user", "grant-role", "rotated", USER);
        try (LockClient client =
                LockClient.connect("etcd://rotated:hunter2@" + address + "?" + server.tlsOptions("nobody"))) {
            server.administer("user", "delete", "rotated");
            server.administer("user", "add", "rotated", "--new-user-password=another");
            Waits.eventually()
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> client.lock("rotated").tryAcquire())
                            .hasMessageContaining("authentication failed")
                            .hasMessageNotContaining("hunter2"));
        }
    }

    @Test
    @Tag("long")
    void aCertificateThatIsRefusedAfterAReconnectShowsInTheMessage() {
        try (EtcdTlsServer ofAnotherAuthority = EtcdTlsServer.start();
                FaultProxy proxy = FaultProxy.to(address);
                LockClient client = LockClient.connect(server.url().replace(address, proxy.endpoint()))) {
            proxy.moveTo(ofAnotherAuthority.leader().address());
            proxy.reset();
            Waits.eventually()
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> client.lock("reconnected").tryAcquire())
                            .hasMessageContaining("Set tls-ca"));
        }
    }

    @Test
    void aServerOfAnUnknownAuthorityIsRefused() {
        assertRefused("etcd://" + address + "?tls=true", "tls-ca");
    }

    @Test
    void aCertificateForAnotherHostIsRefused() {
        Certificates.Identity other = server.certificates().wrongHost();
        LocalProcess process = EtcdServer.process("--cert-file=" + other.certificate(), "--key-file=" + other.key());
        String clients = "https://" + process.address();
        try (EtcdServer misnamed = EtcdServer.start(
                process.command("--listen-client-urls=" + clients, "--advertise-client-urls=" + clients))) {
            assertRefused(misnamed.url() + "?" + server.tlsOptions(USER), "host name");
        }
    }

    /** The server may hang up before it says why, so this can read as an outage. */
    @Test
    void aClientWithNoCertificateOrNoTlsIsToldToCheckItsTlsOptions() {
        for (String query : List.of("", "?tls-ca=" + server.certificates().authority())) {
            assertThatThrownBy(() -> LockClient.connect("etcd://" + address + query))
                    .isInstanceOf(LockException.class)
                    .hasMessageContaining("tls");
        }
    }

    private static void assertRefused(String url, String fix) {
        assertThatThrownBy(() -> LockClient.connect(url))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining(fix);
    }
}
