package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.ask;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One address in front of a primary and its replicas, as a host offers it. */
class HostedFailoverTest {
    @RegisterExtension
    final Clients clients = new Clients();

    private final RedisServer server =
            clients.add(RedisServer.start(RedisServer.process("--repl-diskless-sync-delay", "0")));
    private final Node replica = addReplica();

    @Test
    void anOldPrimaryThatStillServesItsClientsKeepsNobodyValid() {
        LockClient stranded = clients.guarded(server.plainUrl());
        RedisConsole.ask(replica, "REPLICAOF", "NO", "ONE");
        failOverUnder(stranded);
    }

    @Test
    void aStaleAnswerDoesNotLeadAClientBackToTheOldPrimary() {
        RedisConsole.ask(replica, "REPLICAOF", "NO", "ONE");
        int aside = Ports.free();
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "port", aside);
        RedisConsole.ask(replica, "CONFIG", "SET", "port", server.port());
        LockClient client = clients.guarded(server.plainUrl());
        Hold hold = hold(client, "a");

        RedisConsole.ask(at(server.port()), "CONFIG", "SET", "port", replica.port());
        RedisConsole.ask(at(aside), "CONFIG", "SET", "port", server.port());

        // First over the connection that it still has to the new primary, and then without one.
        soon().until(() -> !hold.isValid());
        assertRefusesAFormerPrimary(() -> client.lock("b").tryAcquire());
        RedisConsole.ask(replica, "CLIENT", "KILL", "TYPE", "normal");
        assertRefusesAFormerPrimary(() -> client.lock("c").tryAcquire());
        assertThat(RedisConsole.ask(server.leader(), "KEYS", "holdfast:*:lock:*"))
                .isEmpty();
    }

    @Test
    @Tag("long")
    void oneClientThatMovesStopsThoseItLeavesBehindUntilTheOldPrimaryIsPromotedAgain() {
        int aside = Ports.free();
        String staleUrl = "redis://127.0.0.1:" + aside;
        clients.guarded(server.plainUrl());
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "port", aside);
        LockClient stranded = clients.guarded(staleUrl);
        Hold hold = hold(stranded, "a");
        RedisConsole.ask(replica, "REPLICAOF", "NO", "ONE");
        RedisConsole.ask(replica, "CONFIG", "SET", "port", server.port());

        soon().until(() -> !hold.isValid());
        assertRefusesAFormerPrimary(() -> stranded.lock("b").tryAcquire());
        assertRefusesAFormerPrimary(() -> clients.guarded(staleUrl));

        RedisConsole.ask(at(aside), "REPLICAOF", "127.0.0.1", Ports.free());
        RedisConsole.ask(at(aside), "REPLICAOF", "NO", "ONE");
        assertThat(hold(stranded, "b").isValid()).isTrue();
    }

    @Test
    @Tag("long")
    void aClientLeavesAnOldPrimaryThatRefusesWritesForWantOfReplicas() {
        LockClient stranded = clients.guarded(server.plainUrl());
        Hold hold = hold(stranded, "a");
        RedisConsole.ask(replica, "REPLICAOF", "NO", "ONE");
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "min-replicas-to-write", 1);
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "port", Ports.free());
        RedisConsole.ask(replica, "CONFIG", "SET", "port", server.port());

        assertTakesOver(ask(stranded, "a"), hold);
    }

    @Test
    @Tag("long")
    void norOneThatConnectedAfterTheReplicaLeftWhileAnotherStillFollows() {
        addReplica();
        clients.guarded(server.plainUrl()).close();
        RedisConsole.ask(replica, "REPLICAOF", "NO", "ONE");
        failOverUnder(clients.guarded(server.plainUrl()));
    }

    @Test
    @Tag("long")
    void aDeadReplicaCostsNoHold() {
        Hold hold = hold(clients.guarded(server.plainUrl()), "a");
        assertStaysValid(hold, LEASE.dividedBy(2));
        replica.kill();
        assertStaysValid(hold, LEASE.plusSeconds(1));
        hold.close();
        assertThat(hold(clients.guarded(server.plainUrl()), "a").isValid()).isTrue();
    }

    @Test
    @Tag("long")
    void aClientThatWasAwayDoesNotTrustAnOldPrimaryThatNoLongerMissesItsReplica() {
        BareStore away = clients.add(new BareStore(server.plainUrl(), LEASE, LEASE));
        long left = System.nanoTime();
        RedisConsole.ask(replica, "REPLICAOF", "NO", "ONE");
        away.store.compareAndSet(Name.of("r"), null, "old", null).join();
        soon().until(() ->
                RedisConsole.ask(server.leader(), "INFO", "replication").contains("connected_slaves:0"));
        RedisConsole.ask(server.leader(), "HSET", "holdfast:state", "replicas", 1, "missed", 1);
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "port", Ports.free());
        RedisConsole.ask(replica, "CONFIG", "SET", "port", server.port());
        soon().until(() -> System.nanoTime() - left > LEASE.multipliedBy(2).toNanos());

        soon().ignoreExceptions().until(() -> away.store.read(Name.of("r")).join() == null);
    }

    /** Gives the primary's port to the promoted replica. The connections to the old primary stay open. */
    private void failOverUnder(LockClient stranded) {
        Hold hold = hold(stranded, "a");
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "port", Ports.free());
        RedisConsole.ask(replica, "CONFIG", "SET", "port", server.port());

        Hold successor = assertTakesOver(ask(clients.guarded(server.plainUrl()), "a"), hold);
        successor.close();
        assertTakesOver(ask(stranded, "a"), successor);
    }

    private static void assertRefusesAFormerPrimary(Runnable use) {
        soon().untilAsserted(() -> assertThatThrownBy(use::run)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("former primary"));
    }

    /** Whichever server has this port now, for the console. */
    private static Node at(int port) {
        return (Node) Proxy.newProxyInstance(
                Node.class.getClassLoader(), new Class<?>[] {Node.class}, (node, method, arguments) -> port);
    }

    private Node addReplica() {
        Node added = clients.add(RedisServer.start(
                        RedisServer.process("--replicaof", "127.0.0.1", Integer.toString(server.port()))))
                .leader();
        soon().until(() -> RedisConsole.ask(server.leader(), "INFO", "replication")
                        .contains("port=" + added.port() + ",state=online")
                && RedisConsole.ask(added, "INFO", "replication").contains("master_link_status:up"));
        return added;
    }
}
