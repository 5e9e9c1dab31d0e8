package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.ask;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisGroup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What Sentinel and Cluster both must survive. */
abstract class Failovers {
    @RegisterExtension
    final Clients clients = new Clients();

    /** The deployment, whose leader has two replicas. */
    abstract RedisGroup group();

    /** A name that the leader serves. */
    abstract String name();

    /** The witnesses that end up on the old primary's side of a partition: a minority. */
    abstract List<Node> witnessesCutOff();

    @Test
    void anOldPrimaryCutOffWithItsClientsAndOneReplicaKeepsNobodyValid() {
        Node old = group().leader();
        List<Node> side = new ArrayList<>(List.of(old, group().replicasOf(old).get(0)));
        side.addAll(witnessesCutOff());
        Map<String, String> routes = new HashMap<>();
        List<FaultProxy> crossings = group().nodes().stream()
                .filter(node -> !side.contains(node))
                .map(node -> clients.add(FaultProxy.to(node.address())))
                .toList();
        crossings.forEach(proxy -> routes.put(proxy.target(), proxy.endpoint()));
        LockClient inside = clients.guarded(group().plainUrl() + "?address-map=" + RedisGroup.addressMap(routes));
        LockClient outside = clients.guarded(group().plainUrl());

        // The grant reaches only the replica that is cut off, so the one that is promoted never hears of it.
        Node promoted = group().replicasOf(old).get(1);
        group().isolate(promoted);
        Hold hold = hold(inside, name());
        group().nodes().stream().filter(node -> !side.contains(node)).forEach(group()::isolate);
        crossings.forEach(FaultProxy::cut);
        soon().until(() -> promoted.equals(group().leader()));

        assertTakesOver(ask(outside, name()), hold);
        assertThat(RedisConsole.ask(old, "INFO", "replication")).contains("role:master");
        assertThatThrownBy(() -> inside.lock("other").tryAcquire()).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    @Tag("long")
    void aPromotionThatLosesTheLastWritesGivesNoSecondHolderAndNoLowerToken() {
        Node old = group().leader();
        LockClient first = clients.guarded(group().plainUrl());
        LockClient second = clients.guarded(group().plainUrl());
        group().replicasOf(old).forEach(replica -> RedisConsole.ask(replica, "CONFIG", "SET", "masterauth", "wrong"));
        RedisConsole.ask(old, "CLIENT", "KILL", "TYPE", "replica");
        Hold hold = hold(first, name());
        old.kill();
        assertTakesOver(ask(second, name()), hold).close();
        assertThat(hold(first, name()).isValid()).isTrue();
    }

    @Test
    @Tag("long")
    void deadReplicasDoNotStopLocking() {
        Hold hold = hold(clients.guarded(group().plainUrl()), name());
        List<Node> replicas = group().replicasOf(group().leader());
        replicas.get(0).kill();
        replicas.get(1).pause();
        CompletableFuture<Hold> waiter = waitFor(clients.guarded(group().plainUrl()), name());
        assertStaysValid(hold, LEASE.multipliedBy(2));
        hold.close();
        assertTakesOver(waiter, hold);
    }
}
