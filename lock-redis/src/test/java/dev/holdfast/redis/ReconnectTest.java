package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.redis.Setup.Servers;
import dev.holdfast.spi.Name;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.Ports;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Connections end, and new ones fail. */
class ReconnectTest {
    @RegisterExtension
    final Clients clients = new Clients();

    @ParameterizedTest
    @EnumSource(names = "BORROWED", mode = EnumSource.Mode.EXCLUDE)
    @Tag("long")
    @Execution(CONCURRENT)
    void failedDialsLoseNoHoldWhileTheOpenConnectionsWork(Setup setup) {
        List<Relay> relays = setup.start(clients).relays(clients);
        LockClient client = setup.connect(clients, relays);
        Hold hold = hold(client, "a");

        relays.forEach(relay -> relay.moveTo(Ports.free()));
        assertStaysValid(hold, LEASE);
        relays.forEach(relay -> relay.ignoreNext(Integer.MAX_VALUE));
        assertStaysValid(hold, LEASE.plusSeconds(1));
        assertThat(client.lock("b").tryAcquire()).isPresent();
    }

    @ParameterizedTest
    @EnumSource(names = {"SINGLE", "CLUSTER", "REDLOCK"})
    @Tag("long")
    @Execution(CONCURRENT)
    void aResetAndThenAnUnansweredDialLoseNoHold(Setup setup) throws IOException {
        List<Relay> relays = setup.start(clients).relays(clients);
        String url = setup.url(relays.stream().map(Relay::address));
        Hold hold = hold(clients.connect(url, "lease=" + LEASE, "restart-grace=0"), "a");

        for (Relay relay : relays) {
            relay.ignoreNext(2); // The subscription takes one.
            relay.reset();
        }
        assertStaysValid(hold, LEASE.plusSeconds(1));
    }

    @ParameterizedTest
    @EnumSource(names = "BORROWED", mode = EnumSource.Mode.EXCLUDE)
    @Tag("long")
    @Execution(CONCURRENT)
    void afterAPasswordChangeTheServersOwnRefusalIsInTheMessage(Setup setup) {
        Servers servers = setup.start(clients);
        servers.tellPrimaries("ACL", "SETUSER", "app", "on", ">first", "~*", "&*", "+@all");
        String url = setup.url(servers.listed().stream().map(Node::address));
        LockClient client = clients.connect(url.replace("//", "//app:first@"), "lease=" + LEASE, "restart-grace=0");
        Hold hold = hold(client, "a");
        servers.tellPrimaries("ACL", "SETUSER", "app", "resetpass", ">second");
        servers.tellPrimaries("CLIENT", "KILL", "USER", "app");

        soon().until(() -> !hold.isValid());
        assertThatThrownBy(() -> client.lock("b").tryAcquire()).hasMessageContaining("WRONGPASS");
        assertThatThrownBy(hold::close).hasStackTraceContaining("WRONGPASS");
    }

    @Test
    @Execution(CONCURRENT)
    void theEngineIsToldBeforeANewConnectionAnswers() {
        for (Setup setup : List.of(Setup.SINGLE, Setup.REDLOCK)) {
            Servers servers = setup.start(clients);
            BareStore bare = clients.add(
                    new BareStore(setup.url(servers.listed().stream().map(Node::address))));
            bare.take(bare.claim("a"));
            bare.notices.clear();

            servers.tellPrimaries("CLIENT", "KILL", "TYPE", "normal");
            soon().until(() -> bare.store
                    .claims(Name.of("a"))
                    .handle((claims, error) -> error == null && bare.notices.contains("resync"))
                    .join());
        }
    }

    @Test
    @Tag("long")
    @Execution(CONCURRENT)
    void checkingTheAddressLeavesNoConnectionOpen() {
        Servers servers = Setup.SINGLE.start(clients);
        Node server = servers.primaries().getFirst();
        Hold hold = hold(Setup.SINGLE.connect(clients, servers), "a");
        long before = Setup.statistic(server, "total_connections_received");

        assertStaysValid(hold, LEASE);
        // The console takes one, and the heartbeats about five.
        assertThat(Setup.statistic(server, "total_connections_received") - before)
                .isBetween(3L, 12L);
        soon().until(() -> Setup.statistic(server, "connected_clients") == 3);
    }
}
