package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.Certificates.Identity;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.io.IOException;
import java.net.URL;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.redisson.config.Config;

/** Sentinel, Cluster and RedLock over mutual TLS, as a user with only the documented privileges. */
@Tag("long")
class TlsDeploymentsTest {
    @AutoClose
    private static final Certificates CERTIFICATES = Certificates.create();

    private static final Identity BY_NAME = CERTIFICATES.server("DNS:localhost");
    private static final Identity BY_ADDRESS = CERTIFICATES.server("IP:127.0.0.1");
    private static final Identity CLIENT = CERTIFICATES.client("app");

    @RegisterExtension
    final Clients clients = new Clients();

    /** The process's own port has no TLS, for the console. */
    private record Server(LocalProcess process, int port) {
        String at(String host) {
            return host + ":" + port;
        }

        String ask(Object... words) {
            return RedisConsole.ask(process, words);
        }

        void show(Identity identity) {
            ask("CONFIG", "SET", "tls-cert-file", identity.certificate(), "tls-key-file", identity.key());
        }
    }

    @Test
    void sentinel() throws IOException {
        Server primary = data(BY_ADDRESS, "");
        Server sentinel = start(BY_NAME, """
                sentinel monitor locks 127.0.0.1 %d 1
                sentinel down-after-milliseconds locks 600000
                user holdfast on >secret +ping +info +sentinel|master +sentinel|myid +sentinel|sentinels
                """.formatted(primary.port), "--sentinel");
        String url =
                "redis-sentinel://holdfast:secret@%s/locks?sentinel-username=holdfast&sentinel-password=secret&tls=true";

        assertLocks(
                url.formatted(sentinel.at("localhost")),
                config -> config.useSentinelServers()
                        .setMasterName("locks")
                        .addSentinelAddress("rediss://" + sentinel.at("localhost")));
        assertWrongHost(url.formatted(sentinel.at("127.0.0.1")));
        primary.show(BY_NAME);
        assertWrongHost(url.formatted(sentinel.at("localhost")));
    }

    @Test
    void cluster() throws IOException {
        List<Integer> buses = List.of(Ports.free(), Ports.free(), Ports.free());
        String member = "cluster-enabled yes\ntls-cluster yes\ncluster-announce-ip 127.0.0.1\ncluster-port %d\n";
        List<Server> nodes = List.of(
                data(BY_NAME, member.formatted(buses.get(0)) + "cluster-announce-hostname localhost\n"),
                data(BY_ADDRESS, member.formatted(buses.get(1))),
                data(BY_ADDRESS, member.formatted(buses.get(2))));
        for (int i = 0; i < 3; i++) {
            nodes.get(i).ask("CLUSTER", "SET-CONFIG-EPOCH", i + 1);
            nodes.get(i).ask("CLUSTER", "ADDSLOTSRANGE", i * Slots.COUNT / 3, (i + 1) * Slots.COUNT / 3 - 1);
            for (int j = 0; j < i; j++) {
                nodes.get(i).ask("CLUSTER", "MEET", "127.0.0.1", nodes.get(j).port, buses.get(j));
            }
        }
        soon().until(() -> nodes.stream()
                .allMatch(node -> node.ask("CLUSTER", "INFO").contains("cluster_state:ok")
                        && node.ask("CLUSTER", "NODES").contains(",localhost")));
        String seed = nodes.get(0).at("localhost");
        String url = "redis-cluster://holdfast:secret@" + seed + "?tls=true";

        assertLocks(
                url,
                config -> config.useClusterServers()
                        .addNodeAddress(
                                "rediss://" + seed, "rediss://" + nodes.get(1).at("127.0.0.1")));

        // As on a host whose nodes all show the certificate of its endpoint, which Redisson accepts.
        nodes.forEach(node -> node.show(BY_NAME));
        assertWrongHost(url);
        LockClient hosted = borrow(config -> config.useClusterServers().addNodeAddress("rediss://" + seed));
        try (Hold hold = hold(hosted, "hosted")) {
            assertThat(hold.isValid()).isTrue();
        }
    }

    @Test
    void redLock() throws IOException {
        List<Server> servers = List.of(data(BY_ADDRESS, ""), data(BY_ADDRESS, ""), data(BY_ADDRESS, ""));
        String url = servers.stream()
                .map(server -> server.at("127.0.0.1"))
                .collect(joining(",", "redlock://holdfast:secret@", "?tls=true"));

        assertLocks(url, connect(url), connect(url));
        servers.forEach(server -> server.show(BY_NAME));
        assertWrongHost(url);
    }

    private void assertLocks(String url, Consumer<Config> servers) throws IOException {
        assertLocks(url, connect(url), borrow(servers));
    }

    private void assertLocks(String url, LockClient first, LockClient second) {
        for (String name : List.of("a", "b", "c", "d")) {
            Hold hold = hold(first, name);
            CompletableFuture<Hold> waiter = waitFor(second, name);
            hold.close();
            assertTakesOver(waiter, hold).close();
        }
        assertThatThrownBy(() -> connect(url.replace(":secret@", ":hunter2@")))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("Check the username and password")
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> clients.connect(url, "timeout=30s"))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("tls-ca");
    }

    private void assertWrongHost(String url) {
        assertThatThrownBy(() -> connect(url))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("names this host");
    }

    private LockClient connect(String url) {
        return clients.connect(
                url,
                "restart-grace=0",
                "timeout=30s",
                "tls-ca=" + CERTIFICATES.authority(),
                "tls-cert=" + CLIENT.certificate(),
                "tls-key=" + CLIENT.key());
    }

    /** Redisson itself never connects, since the user lacks the commands that it needs. */
    private LockClient borrow(Consumer<Config> servers) throws IOException {
        URL trusted = CERTIFICATES.trustStore().toUri().toURL();
        URL identity = CLIENT.keyStore().toUri().toURL();
        return clients.add(LockClient.builder()
                .connection(RedissonTest.redisson(
                        clients,
                        config -> servers.accept(config.setLazyInitialization(true)
                                .setUsername("holdfast")
                                .setPassword("secret")
                                .setSslTruststore(trusted)
                                .setSslTruststorePassword(Certificates.PASSWORD)
                                .setSslKeystore(identity)
                                .setSslKeystorePassword(Certificates.PASSWORD))))
                .set("holdfast.restart-grace", "0")
                .set("holdfast.timeout", "30s")
                .set("holdfast.close-wait", "0")
                .build());
    }

    private Server data(Identity identity, String settings) throws IOException {
        Server server = start(identity, settings);
        server.ask(SecurityTest.documentedAcl());
        return server;
    }

    private Server start(Identity identity, String settings, String... arguments) {
        LocalProcess process = clients.add(new LocalProcess("redis"));
        int port = Ports.free();
        String common =
                """
                bind 127.0.0.1
                port %d
                tls-port %d
                tls-replication yes
                tls-ca-cert-file "%s"
                tls-cert-file "%s"
                tls-key-file "%s"
                """.formatted(process.port(), port, CERTIFICATES.authority(), identity.certificate(), identity.key());
        process.command(RedisServer.program(), process.write("redis.conf", common + settings))
                .arguments(arguments)
                .readyWhen(() -> RedisConsole.tryAsk(process, "PING").equals("PONG"))
                .start();
        return new Server(process, port);
    }
}
