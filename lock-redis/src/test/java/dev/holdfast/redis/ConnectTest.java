package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectTest {
    @RegisterExtension
    final Clients clients = new Clients();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://HOST,127.0.0.1:PORT          | lists several servers
            redis://HOST/one                     | database's number
            redis://HOST/99                      | DB index
            redis://alice@HOST                   | has no password
            redis://HOST?address-map=a           | address-map
            redis://HOST?tls-ca=ca.pem           | TLS is off
            rediss://HOST?tls-ca=absent.pem      | Cannot read tls-ca
            rediss://HOST?tls-cert=client.pem    | both tls-cert and tls-key
            redis-sentinel://HOST                | does not name the primary
            redis-sentinel://HOST/locks          | scheme
            redis-cluster://HOST                 | scheme
            redlock://HOST,127.0.0.1:PORT        | fewer than 3
            redlock://HOST,HOST,127.0.0.1:PORT   | same server twice
            """)
    void aMistakeInTheUrlIsNamed(String url, String message) {
        RedisServer server = clients.add(RedisServer.start());
        String filled = url.replace("HOST", server.address()).replace("PORT", Integer.toString(Ports.free()));
        assertThatThrownBy(() -> clients.connect(filled))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining(message);
        assertThat(RedisConsole.ask(server.leader(), "DBSIZE")).isEqualTo("0");
    }

    @ParameterizedTest
    @CsvSource({"tls-ca", "tls-cert", "tls-key"})
    void aKeyThatWasPastedInPlaceOfItsPathIsNotShown(String option) {
        Certificates certificates = clients.add(Certificates.create());
        Certificates.Identity client = certificates.client("shop");
        LockClient.Builder builder = LockClient.builder()
                .url("rediss://127.0.0.1:" + Ports.free())
                .set("holdfast.tls-cert", client.certificate().toString())
                .set("holdfast.tls-key", client.key().toString())
                .set("holdfast." + option, "-----BEGIN PRIVATE KEY-----\nMIGHAgEA\n-----END PRIVATE KEY-----");
        assertThatThrownBy(builder::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("Cannot read " + option)
                .hasMessageNotContaining("MIGHAgEA")
                .hasNoCause();
    }

    @ParameterizedTest
    @CsvSource({"redis://%s", "redis-sentinel://%s/locks", "redis-cluster://%s"})
    void aServerThatIsDownIsUnavailableAndLeavesNoThread(String url) {
        String address = "127.0.0.1:" + Ports.free();
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        assertThatThrownBy(() -> clients.connect(url.formatted(address)))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining(address);
        soon().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(
                        thread -> !before.contains(thread) && thread.getName().startsWith("holdfast-redis")));
    }

    @Test
    void aReplicaIsRefused() {
        RedisServer replica = clients.add(RedisServer.start("--replicaof", "127.0.0.1", "" + Ports.free()));
        assertThatThrownBy(() -> clients.connect(replica.url()))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("is a replica");
    }

    @Test
    void anEvictingServerIsRefusedEvenWithConfigBlockedUnlessTheRiskIsAccepted() {
        RedisServer server =
                clients.add(RedisServer.start("--maxmemory-policy", "volatile-lru", "--rename-command", "CONFIG", ""));
        assertThatThrownBy(() -> clients.connect(server.url()))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll("volatile-lru", "noeviction", "accept-eviction");

        LockClient client = clients.connect(server.url(), "accept-eviction=true", "lease=2s");
        assertThat(client.diagnose().get("default"))
                .anyMatch(finding -> finding.subject().equals("eviction") && finding.level() == Finding.Level.ERROR);
        Hold hold = hold(client, "a");
        CompletableFuture<Boolean> lost = new CompletableFuture<>();
        hold.onLost(() -> lost.complete(true));
        RedisConsole.ask(server.leader(), "DEL", "holdfast:default:lock:a");
        soon().until(lost::isDone);
    }

    @Test
    void aServerWithoutInfoIsUsedOnlyWithBothSafetyOptionsOff() {
        RedisServer server = clients.add(RedisServer.start("--rename-command", "INFO", ""));
        assertThat(hold(clients.connect(server.url(), "accept-eviction=true"), "a")
                        .isValid())
                .isTrue();
        assertThatThrownBy(() -> clients.connect(server.plainUrl(), "accept-eviction=true"))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("a restart would go unnoticed");
    }

    /** WATCH may not run in a script, and ECHO answers with no fields. */
    @ParameterizedTest
    @CsvSource({"WATCH, not allowed from script", "ECHO, no master_replid"})
    void aHostWhoseScriptsCannotReadItsReplicationIdIsRefused(String standIn, String cause) {
        RedisServer server =
                clients.add(RedisServer.start("--rename-command", "INFO", "", "--rename-command", standIn, "INFO"));
        assertThatThrownBy(() -> clients.connect(server.plainUrl(), "accept-eviction=true"))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll(cause, "Use a host")
                .hasMessageNotContaining("ACL");
    }

    @Test
    void databasesAreApart() {
        RedisServer server = clients.add(RedisServer.start());
        hold(clients.connect(server.url()), "a");
        LockClient other = clients.connect("redis://localhost:" + server.port() + "/3", "restart-grace=0");
        assertThat(other.inspect("a")).isEmpty();
    }

    @Test
    void aWaiterIsWokenAfterItsSubscriptionWasDropped() {
        RedisServer server = clients.add(RedisServer.start());
        // With this lease, nothing but a notice can wake it in time.
        Hold hold = hold(clients.connect(server.url(), "lease=PT1H"), "a");
        CompletableFuture<Hold> waiter = waitFor(clients.connect(server.url(), "lease=PT1H"), "a");
        RedisConsole.ask(server.leader(), "CLIENT", "KILL", "TYPE", "pubsub");
        hold.close();
        assertThat(waiter.join().isValid()).isTrue();
    }
}
