package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.ask;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.redis.Setup.Servers;
import dev.holdfast.spi.Name;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisConsole;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** An address comes to lead to another server, or a server to other data. */
class ReplacementTest {
    @RegisterExtension
    final Clients clients = new Clients();

    @Test
    @Execution(CONCURRENT)
    void aHolderWhoseOldServerStaysUpTurnsInvalidBeforeANewClientIsGranted() {
        aHolderWhoseOldServersStayUpTurnsInvalidBeforeANewClientIsGranted(Setup.SINGLE);
    }

    @ParameterizedTest
    @EnumSource(names = "SINGLE", mode = EnumSource.Mode.EXCLUDE)
    @Tag("long")
    @Execution(CONCURRENT)
    void aHolderWhoseOldServersStayUpTurnsInvalidBeforeANewClientIsGranted(Setup setup) {
        Servers old = setup.start(clients);
        Servers spare = setup.start(clients);
        List<Relay> relays = old.relays(clients);
        LockClient stranded = setup.connect(clients, relays);
        Hold hold = hold(stranded, "a");
        awaitUptimeOverAGrace(spare);

        spare.takeOver(relays);
        Hold successor = assertTakesOver(ask(setup.connect(clients, relays), "a"), hold);
        successor.close();
        assertTakesOver(ask(stranded, "a"), successor);
    }

    @ParameterizedTest
    @EnumSource(names = {"SINGLE", "CLUSTER", "REDLOCK"})
    @Tag("long")
    @Execution(CONCURRENT)
    void aRunningRivalIsNotGrantedByEmptyServersThatHaveBeenUpForLong(Setup setup) {
        Servers old = setup.start(clients);
        Servers spare = setup.start(clients);
        List<Relay> relays = old.relays(clients);
        Hold hold = hold(setup.connect(clients, relays), "a");
        LockClient rival = setup.connect(clients, relays);
        awaitUptimeOverAGrace(spare);

        spare.takeOver(relays);
        old.all().forEach(Node::kill);
        assertTakesOver(ask(rival, "a"), hold);
    }

    @ParameterizedTest
    @EnumSource(names = {"SINGLE", "CLUSTER"})
    @Tag("long")
    @Execution(CONCURRENT)
    void theFirstUseOfAnOldServerWaitsOnceAndTheLogSaysWhy(Setup setup) {
        Servers servers = setup.start(clients);
        awaitUptimeOverAGrace(servers);
        List<String> logged = clients.log(servers.listed().getFirst().address());

        long before = System.nanoTime();
        setup.connect(clients, servers).close();
        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(LEASE);
        setup.connect(clients, servers).lock("a").tryAcquire().orElseThrow().close();
        assertThat(logged).singleElement().asString().contains("new to Holdfast", "restart-grace");
    }

    @Test
    @Tag("long")
    @Execution(CONCURRENT)
    void aServerThatItsAddressLeftStartsAGraceWhenTheAddressComesBack() {
        Servers first = Setup.SINGLE.start(clients);
        Servers second = Setup.SINGLE.start(clients);
        List<Relay> relays = first.relays(clients);
        LockClient client = Setup.SINGLE.connect(clients, relays);
        Hold earlier = hold(client, "a");
        second.takeOver(relays);
        soon().until(() -> !earlier.isValid());
        Hold hold = hold(client, "b");

        first.takeOver(relays);
        List<String> logged = clients.log(relays.getFirst().address());
        assertTakesOver(ask(Setup.SINGLE.connect(clients, relays), "b"), hold);
        assertThat(logged).anyMatch(message -> message.contains("restart-grace"));
    }

    @ParameterizedTest
    @EnumSource(names = {"SINGLE", "REDLOCK"})
    @Tag("long")
    @Execution(CONCURRENT)
    void swappingInAnEmptyDatabaseGivesNoSecondHolder(Setup setup) {
        Servers servers = setup.start(clients);
        Hold hold = hold(setup.connect(clients, servers), "a");
        LockClient rival = setup.connect(clients, servers);
        awaitUptimeOverAGrace(servers);

        servers.tellPrimaries("SWAPDB", 0, 1);
        assertTakesOver(ask(rival, "a"), hold);
    }

    @ParameterizedTest
    @CsvSource({"false, true", "true, true", "true, false"})
    @Tag("long")
    @Execution(CONCURRENT)
    void theHolderOnAOneShardClusterLearnsOfATakeoverThatItsPrimaryNeverHearsOf(
            boolean seedMoves, boolean reachesReplica) {
        Node primary = Setup.oneNodeCluster(clients);
        int busPort = Ports.free();
        Node replica = Setup.clusterNode(clients, busPort);
        // Each node announces a relay as its bus, so that the test can cut it.
        int primaryBus = Integer.parseInt(
                RedisConsole.list(primary, "CONFIG", "GET", "cluster-port").get(1));
        List<Relay> buses = List.of(clients.add(new Relay(primaryBus)), clients.add(new Relay(busPort)));
        RedisConsole.ask(primary, "CONFIG", "SET", "cluster-announce-bus-port", portOf(buses.get(0)));
        RedisConsole.ask(replica, "CONFIG", "SET", "cluster-announce-bus-port", portOf(buses.get(1)));
        RedisConsole.ask(primary, "CLUSTER", "MEET", "127.0.0.1", replica.port(), portOf(buses.get(1)));
        String id = RedisConsole.ask(primary, "CLUSTER", "MYID");
        soon().until(() ->
                RedisConsole.tryAsk(replica, "CLUSTER", "REPLICATE", id).equals("OK"));
        soon().until(() -> RedisConsole.ask(replica, "INFO", "replication").contains("master_link_status:up")
                && RedisConsole.ask(primary, "CLUSTER", "NODES").contains("slave "));
        Relay seed = clients.add(new Relay(primary.port()));
        String route = replica.address() + "=127.0.0.1:" + (reachesReplica ? replica.port() : Ports.free());
        Hold hold = hold(clients.guarded("redis-cluster://" + seed.address() + "?address-map=" + route), "a");

        // The claim is replicated, but the takeover drops it, so the holder cannot simply go on at the new primary.
        assertThat(buses).allSatisfy(Relay::close);
        RedisConsole.ask(replica, "CLUSTER", "FAILOVER", "TAKEOVER");
        RedisConsole.ask(replica, "DEL", new Layout("default", true, false).lockKey(Name.of("a")));
        if (seedMoves) {
            seed.moveTo(replica.port());
        }
        LockClient rival = clients.guarded("redis-cluster://" + (seedMoves ? seed.address() : replica.address()));
        assertTakesOver(ask(rival, "a"), hold);
        assertThat(RedisConsole.ask(primary, "INFO", "replication")).contains("role:master");
    }

    @ParameterizedTest
    @EnumSource(names = {"SENTINEL", "CLUSTER"})
    @Tag("long")
    @Execution(CONCURRENT)
    void aUrlThatListsServersOfTwoDeploymentsIsRefused(Setup setup) {
        List<String> addresses = Stream.generate(() -> setup.start(clients))
                .limit(2)
                .map(servers -> servers.listed().getFirst().address())
                .toList();
        for (List<String> order : List.of(addresses, addresses.reversed())) {
            assertThatThrownBy(() -> clients.connect(setup.url(order.stream()), "restart-grace=0"))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll("not one cluster", addresses.get(0), addresses.get(1));
        }
        String dead = "127.0.0.1:" + Ports.free();
        LockClient client = clients.connect(setup.url(Stream.of(dead, addresses.get(0))), "restart-grace=0");
        assertThat(hold(client, "a").isValid()).isTrue();
    }

    private static int portOf(Relay relay) {
        return Address.parse(relay.address()).port();
    }

    private static void awaitUptimeOverAGrace(Servers servers) {
        soon().until(() -> servers.primaries().stream()
                .allMatch(node -> Setup.statistic(node, "uptime_in_seconds") > LEASE.toSeconds() + 1));
    }
}
