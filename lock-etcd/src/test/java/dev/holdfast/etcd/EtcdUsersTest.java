package dev.holdfast.etcd;

import static dev.holdfast.etcd.Waits.take;
import static dev.holdfast.spi.Mode.EXCLUSIVE;
import static dev.holdfast.spi.Request.Action.TRY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.EtcdTlsServer;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import io.etcd.jetcd.support.Errors;
import io.grpc.ClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.GrpcSslContexts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What differs between etcd's versions for a user who is not root. */
@Timeout(120)
class EtcdUsersTest {
    private static EtcdTlsServer jwtServer;

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        Path key = Files.writeString(directory.resolve("jwt.key"), "a secret of this test");
        jwtServer = EtcdTlsServer.start("--auth-token=jwt,sign-method=HS256,priv-key=" + key);
    }

    @AfterAll
    static void stop() {
        jwtServer.close();
    }

    @Test
    void aJwtThatAChangeToAnyRoleOutdatesIsReplacedUnnoticed() {
        try (LockClient client = LockClient.connect(jwtServer.url() + "&lease=60s");
                Hold kept = take(client, "kept")) {
            jwtServer.administer("role", "add", "before-a-claim");
            client.lock("other").tryAcquire().orElseThrow().close();
            jwtServer.administer("role", "add", "before-a-read");
            assertThat(client.inspect("kept")).isPresent();
            assertThat(kept.isValid()).isTrue();
        }
    }

    @Test
    void onlyRewordingMakesJetcdReplaceAJwtThatAnOlderServerRefuses() throws IOException {
        Replies older = new Replies("Txn") {
            @Override
            <A> ClientCall.Listener<A> before(ClientCall.Listener<A> caller, ClientCall<?, A> call) {
                return new SimpleForwardingClientCallListener<>(caller) {
                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        Status refusal = Status.UNKNOWN.withDescription("auth: revision in header is old");
                        caller.onClose(Errors.isAuthStoreExpired(status) ? refusal : status, trailers);
                    }
                };
            }
        };
        try (Client plain = user().interceptor(older).build();
                Client reworded = user().interceptor(older)
                        .interceptor(new OutdatedTokens())
                        .build();
                BareStore stuck = new BareStore(plain, "older");
                BareStore bare = new BareStore(reworded, "older")) {
            jwtServer.administer("role", "add", "on-an-older-server");

            assertThat(stuck.apply(TRY, stuck.claim("stuck", EXCLUSIVE))).isInstanceOf(Outcome.Failed.class);
            assertThat(bare.apply(TRY, bare.claim("name", EXCLUSIVE))).isInstanceOf(Outcome.Granted.class);
        }
    }

    @Test
    void aVersionThatMayNotBeAskedForIsAWarning() {
        Replies denial = new Replies("Status") {
            @Override
            <A> ClientCall.Listener<A> before(ClientCall.Listener<A> caller, ClientCall<?, A> call) {
                return new ClientCall.Listener<>() {
                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        caller.onClose(
                                Status.PERMISSION_DENIED.withDescription("etcdserver: permission denied"), trailers);
                    }
                };
            }
        };
        try (EtcdServer server = EtcdServer.start();
                Client client = Intercepted.client(server, denial);
                BareStore bare = new BareStore(client, "doctor")) {
            assertThat(bare.store.diagnose().join())
                    .filteredOn(finding -> finding.subject().equals("version"))
                    .singleElement()
                    .matches(finding -> finding.level() == Finding.Level.WARNING)
                    .matches(finding -> finding.message().startsWith("Not checked"))
                    .matches(finding -> finding.fix().contains("root"));
        }
    }

    private static ClientBuilder user() throws IOException {
        Certificates.Identity nobody = jwtServer.certificates().client("nobody");
        return Client.builder()
                .endpoints("https://" + jwtServer.leader().address())
                .sslContext(GrpcSslContexts.forClient()
                        .trustManager(jwtServer.certificates().authority().toFile())
                        .keyManager(nobody.certificate().toFile(), nobody.key().toFile())
                        .build())
                .user(Layout.bytes(EtcdTlsServer.USER))
                .password(Layout.bytes(EtcdTlsServer.PASSWORD));
    }
}
