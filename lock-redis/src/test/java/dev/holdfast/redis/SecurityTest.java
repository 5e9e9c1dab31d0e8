package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.PATIENCE;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.waitFor;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SecurityTest {
    private static final String PASSWORD = "p@ss #1%41+:/ é";

    @AutoClose
    private static final Certificates CERTIFICATES = Certificates.create();

    @RegisterExtension
    final Clients clients = new Clients();

    /** The words of the ACL that the manual gives, which makes the user {@code holdfast} with the password {@code secret}. */
    static Object[] documentedAcl() throws IOException {
        return documentedAclText().split("\\s+");
    }

    private static String documentedAclText() throws IOException {
        String manual = Files.readString(Path.of("..", "docs", "backends", "redis.md"));
        int start = manual.indexOf("ACL SETUSER");
        return manual.substring(start, manual.indexOf("```", start)).strip();
    }

    @Test
    void anAwkwardPasswordIsDecodedOnceAndNeverShown() {
        RedisServer server = clients.add(RedisServer.start("--requirepass", PASSWORD));
        String encoded = URLEncoder.encode(PASSWORD, UTF_8).replace("+", "%20");
        assertThat(hold(clients.connect(server.url().replace("//", "//:" + encoded + "@")), "a")
                        .isValid())
                .isTrue();
        assertThat(hold(clients.connect(server.url(), "password=" + PASSWORD), "b")
                        .isValid())
                .isTrue();

        assertThatThrownBy(() -> clients.connect(server.url(), "password=hunter2"))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("Check the username and password")
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
        assertThatThrownBy(() -> clients.connect(server.url()))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("Check the username and password");
    }

    @Test
    void theDocumentedAclIsEnough() throws Exception {
        RedisServer server = clients.add(RedisServer.start());
        String forVersion6 = documentedAclText().replaceFirst("\n.*$", "");
        assertThat(forVersion6).doesNotContain("+ssubscribe", "+sunsubscribe", "+spublish", "shardnumsub");
        RedisConsole.ask(server.leader(), (Object[]) forVersion6.split("\\s+"));
        String url = server.url().replace("//", "//holdfast:secret@");
        LockClient first = clients.connect(url, "lease=2s");
        LockClient second = clients.connect(url.replace("?", "/0?"), "lease=2s");

        Hold hold = hold(first, "a");
        CompletableFuture<Hold> waiter = waitFor(second, "a");
        Hold permit = first.semaphore("s", 1).acquire(PATIENCE);
        assertThat(second.semaphore("s", 1).tryAcquire()).isEmpty();
        assertStaysValid(hold, Duration.ofMillis(2500));
        assertThat(first.list("")).hasSize(2);
        assertThat(first.diagnose()).isNotEmpty();
        permit.close();
        hold.close();
        waiter.join().close();
        assertThat(RedisConsole.ask(server.leader(), "ACL", "LOG")).isEmpty();

        RedisConsole.ask(server.leader(), "ACL", "SETUSER", "holdfast", "-info");
        assertThatThrownBy(() -> clients.connect(url.replace("restart-grace=0", "restart-grace=10s")))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll("INFO", "Give the user the ACL");

        RedisConsole.ask(server.leader(), "ACL", "SETUSER", "holdfast", "-hset");
        assertThatThrownBy(() -> clients.connect(url))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("ACL");
    }

    @Test
    void tlsVerifiesTheServerAndShowsTheClientsCertificate() {
        Certificates.Identity client = CERTIFICATES.client("app");
        RedisServer server = clients.add(RedisServer.start(TlsTckTest.process(CERTIFICATES, CERTIFICATES.server())));
        String url = server.url().replace("redis:", "rediss:");
        String authority = "tls-ca=" + CERTIFICATES.authority();
        String[] identity = {authority, "tls-cert=" + client.certificate(), "tls-key=" + client.key(), "timeout=30s"};

        assertThat(hold(clients.connect(url, identity), "a").isValid()).isTrue();
        assertThatThrownBy(() -> clients.connect(url, identity[1], identity[2], identity[3]))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("tls-ca");
        assertThatThrownBy(() -> clients.connect(url, authority)).isInstanceOf(LockException.class);
        assertThatThrownBy(() -> clients.connect(server.url())).isInstanceOf(LockException.class);

        RedisServer impostor =
                clients.add(RedisServer.start(TlsTckTest.process(CERTIFICATES, CERTIFICATES.wrongHost())));
        assertThatThrownBy(() -> clients.connect(impostor.url().replace("redis:", "rediss:"), identity))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("names this host");
    }
}
