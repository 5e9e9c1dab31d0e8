package dev.holdfast.etcd;

import static dev.holdfast.etcd.Waits.eventually;
import static dev.holdfast.etcd.Waits.queue;
import static dev.holdfast.etcd.Waits.staysValid;
import static dev.holdfast.etcd.Waits.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.EtcdCluster;
import dev.holdfast.testbed.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three members, with the default lease, and in each test a client on every member. */
class EtcdClusterTest {
    private static final Duration PAST_THE_LEASE = Duration.ofSeconds(11);
    private static EtcdCluster cluster;

    enum Fault {
        KILL,
        FREEZE,
        ISOLATE
    }

    @BeforeAll
    static void start() {
        cluster = EtcdCluster.start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    /** The fault lasts past the lease: on waking, an old server's leader revokes the leases that it saw run out. */
    @Tag("long")
    @ParameterizedTest
    @CsvSource({"KILL, true", "FREEZE, true", "ISOLATE, true", "KILL, false", "FREEZE, false", "ISOLATE, false"})
    void holdsSurviveTheLossOfOneMember(Fault fault, boolean ofLeader) {
        Node leader = cluster.leader();
        Node victim = ofLeader ? leader : others(leader).get(0);
        List<FaultProxy> proxies = new ArrayList<>();
        List<LockClient> clients = cluster.nodes().stream()
                .map(member -> startingOn(member, proxies))
                .toList();
        try {
            List<Hold> holds = new ArrayList<>();
            List<CompletableFuture<Hold>> waiters = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                holds.add(take(clients.get(i), fault + "-" + ofLeader + i));
                waiters.add(queue(clients.get((i + 1) % 3), fault + "-" + ofLeader + i));
            }
            switch (fault) {
                case KILL -> victim.kill();
                case FREEZE -> victim.pause();
                case ISOLATE -> cluster.isolate(victim);
            }
            staysValid(holds.get(0), PAST_THE_LEASE);
            clients.forEach(client -> take(client, "meanwhile").close());
            recover();
            staysValid(holds.get(0), Duration.ofSeconds(3));

            assertThat(holds).allMatch(Hold::isValid);
            assertThat(waiters).noneMatch(CompletableFuture::isDone);
            for (int i = 0; i < 3; i++) {
                holds.get(i).close();
                try (Hold next = waiters.get(i).join()) {
                    assertThat(next.token()).isGreaterThan(holds.get(i).token());
                }
            }
        } finally {
            recover();
            clients.forEach(LockClient::close);
            proxies.forEach(FaultProxy::close);
        }
    }

    @Test
    void aLeaderInAMinorityGrantsNothingAndItsHolderLosesFirst() {
        Node leader = cluster.leader();
        try (LockClient stranded = LockClient.connect("etcd://" + leader.address() + "?lease=3s&timeout=2s");
                LockClient rival = LockClient.connect(
                        url(others(leader).stream().map(Node::address).toList()))) {
            Hold first = take(stranded, "minority");
            CompletableFuture<Boolean> overlap = queue(rival, "minority").thenApply(second -> {
                try (second) {
                    return first.isValid();
                }
            });
            cluster.isolate(leader);
            try {
                assertThatThrownBy(() -> stranded.lock("free").tryAcquire())
                        .isInstanceOf(LockUnavailableException.class);
                assertThat(overlap.join()).isFalse();
            } finally {
                recover();
            }
            take(stranded, "minority").close();
            eventually().until(() -> rival.inspect("free").isEmpty());
            assertThat(first.isValid()).isFalse();
            assertThatThrownBy(first::close).isInstanceOf(LockLostException.class);
        }
    }

    /** A client that knows every member, but could reach only this one when it connected. */
    private static LockClient startingOn(Node member, List<FaultProxy> opened) {
        List<FaultProxy> elsewhere = others(member).stream()
                .map(other -> FaultProxy.to(other.address()))
                .toList();
        opened.addAll(elsewhere);
        elsewhere.forEach(FaultProxy::refuse);
        LockClient client = LockClient.connect(url(List.of(
                member.address(), elsewhere.get(0).endpoint(), elsewhere.get(1).endpoint())));
        elsewhere.forEach(FaultProxy::heal);
        return client;
    }

    private static String url(List<String> addresses) {
        return addresses.stream().collect(Collectors.joining(",", "etcd://", "?close-wait=0"));
    }

    private static List<Node> others(Node member) {
        return cluster.nodes().stream().filter(node -> !node.equals(member)).toList();
    }

    private static void recover() {
        cluster.heal();
        cluster.nodes().forEach(Node::resume);
        cluster.nodes().forEach(Node::start);
    }
}
