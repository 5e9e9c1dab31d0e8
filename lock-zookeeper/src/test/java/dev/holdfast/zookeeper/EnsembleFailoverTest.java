package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.client;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static dev.holdfast.zookeeper.Fixtures.patient;
import static dev.holdfast.zookeeper.Fixtures.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.ZooKeeperEnsemble;
import dev.holdfast.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class EnsembleFailoverTest {
    /** The default. */
    private static final Duration LEASE = Duration.ofSeconds(10);

    private static ZooKeeperEnsemble ensemble;

    private final String space = namespace();
    private final List<LockClient> clients = new ArrayList<>();

    @BeforeAll
    static void start() {
        ensemble = ZooKeeperEnsemble.start();
    }

    @AfterEach
    void cleanUp() {
        mend();
        clients.forEach(LockClient::close);
    }

    private static void mend() {
        ensemble.heal();
        ensemble.nodes().forEach(Node::resume);
        ensemble.nodes().forEach(node -> ((LocalProcess) node).launch());
        ensemble.nodes().forEach(Node::start);
    }

    @AfterAll
    static void stop() {
        ensemble.close();
    }

    private static Node follower() {
        Node leader = ensemble.leader();
        return ensemble.nodes().stream()
                .filter(node -> !node.equals(leader))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void holdsSurviveAKilledFollower() throws Exception {
        holdsSurvive(follower(), Node::kill, LEASE);
    }

    @Test
    void holdsSurviveAKilledLeader() throws Exception {
        holdsSurvive(ensemble.leader(), Node::kill, LEASE);
    }

    @Test
    void holdsSurviveAFrozenFollower() throws Exception {
        holdsSurvive(follower(), Node::pause, LEASE);
    }

    @Test
    void holdsSurviveAnIsolatedLeader() throws Exception {
        // The others wait out two seconds before they elect, which the default lease barely covers.
        holdsSurvive(ensemble.leader(), ensemble::isolate, LEASE.multipliedBy(2));
    }

    /** Clients pick their member at random, so they are opened until the victim serves a holder. */
    private void holdsSurvive(Node victim, Consumer<Node> fault, Duration lease) throws Exception {
        List<Hold> holds = new ArrayList<>();
        while (clients.size() < 3 || !ZooKeeperServer.ask(victim, "cons").contains("sid=")) {
            LockClient locks = client(ensemble.url(), space).lease(lease).build();
            holds.add(locks.lock("a" + clients.size()).acquire(LONG));
            clients.add(locks);
        }
        CompletableFuture<Hold> waiting = clients.get(1).lock("a0").acquireAsync(LONG);
        eventually()
                .until(() ->
                        clients.get(0).inspect("a0").orElseThrow().waiters().size() == 1);

        fault.accept(victim);
        long end = System.nanoTime() + lease.toNanos();
        while (System.nanoTime() - end < 0) {
            holds.forEach(Hold::ensureValid);
            Thread.sleep(50);
        }
        assertThat(waiting).isNotDone();
        holds.forEach(Hold::close);
        try (Hold next = result(waiting)) {
            assertThat(next.token()).isGreaterThan(holds.get(0).token());
        }
    }

    @Test
    void aHolderCutOffWithTheOldLeaderIsInvalidBeforeTheMajorityGrantsItsRival() throws Exception {
        Node leader = ensemble.leader();
        Node follower = follower();
        try (LockClient minority = through(leader);
                LockClient majority = through(follower)) {
            Hold held = minority.lock("a").acquire(LONG);
            ensemble.isolate(leader);
            CompletableFuture<Hold> free = minority.lock("b").acquireAsync(Duration.ofSeconds(3));
            try (Hold next = majority.lock("a").acquire(LONG)) {
                assertThat(held.isValid()).isFalse();
                assertThat(next.token()).isGreaterThan(held.token());
            }
            assertThatThrownBy(() -> result(free)).hasCauseInstanceOf(LockUnavailableException.class);
            assertThatThrownBy(held::close).isInstanceOf(LockLostException.class);
            ensemble.heal();
            minority.lock("b").acquire(LONG).close();
        }
    }

    @Test
    void aMinorityGrantsNothingAndLockingResumesWithTheMajority() throws Exception {
        Node survivor = ensemble.leader();
        try (LockClient locks = through(survivor)) {
            ensemble.nodes().stream().filter(node -> !node.equals(survivor)).forEach(Node::kill);
            assertThatThrownBy(() -> locks.lock("a").acquire(Duration.ofSeconds(2)))
                    .isInstanceOf(LockUnavailableException.class);
            mend();
            locks.lock("a").acquire(LONG).close();
        }
    }

    @Test
    void aBorrowedSessionHoldsFromItsFirstMoment() throws Exception {
        try (Admin application = new Admin(Admin.builder(follower().address()).sessionTimeoutMs(6_000));
                LockClient locks =
                        patient(space).connection(application.curator).build();
                Hold held = locks.lock("a").tryAcquire().orElseThrow()) {
            await().during(Duration.ofSeconds(6)).atMost(LONG).until(held::isValid);
            assertThat(locks.diagnose().get("default")).contains(Finding.ok("replication", "An ensemble of 3"));
        }
    }

    private LockClient through(Node member) {
        return LockClient.builder()
                .url("zookeeper://" + member.address())
                .namespace(space)
                .lease(Duration.ofSeconds(4))
                .build();
    }
}
