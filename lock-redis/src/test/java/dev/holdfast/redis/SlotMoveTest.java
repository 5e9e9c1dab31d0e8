package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.spi.Request.Action.TRY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisCluster;
import dev.holdfast.testbed.RedisConsole;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When a Cluster node may grant in a slot that it has no state of its own for. */
class SlotMoveTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Layout LAYOUT = new Layout("bare", true, false);
    private static final int SLOT = Layout.BUCKET_SLOTS.get(8);

    @RegisterExtension
    final Clients clients = new Clients();

    private final RedisCluster group = clients.add(RedisCluster.start(Duration.ofSeconds(30), 0, 1, 2));
    private final List<Node> primaries = group.nodes().subList(0, 3);
    private final Node first = primaries.get(0);
    private final Node home = primaries.get(1);

    @Test
    void anEmptySlotThatMovesAfterAFailoverLostItsGrantStartsAGrace() {
        Node promoted = group.replicasOf(home).get(0);
        RedisConsole.ask(promoted, "CONFIG", "SET", "masterauth", "wrong");
        RedisConsole.ask(home, "CLIENT", "KILL", "TYPE", "replica");
        BareStore rival = pastItsGrace();
        BareStore holder = clients.add(new BareStore(group.plainUrl(), HOUR, HOUR));
        holder.take(holder.claim(nameIn(SLOT)));

        RedisConsole.ask(promoted, "CLUSTER", "FAILOVER", "TAKEOVER");
        awaitOwner(promoted);
        assertThat(RedisConsole.ask(promoted, "CLUSTER", "COUNTKEYSINSLOT", SLOT))
                .isEqualTo("0");
        move(first);

        RestartGraceTest.assertInGrace(attempt(rival, SLOT));
        assertThat(attempt(rival, Layout.BUCKET_SLOTS.get(1))).isInstanceOf(Outcome.Granted.class);
    }

    @Test
    @Tag("long")
    void aSlotThatComesBackWithItsOldStateStartsAGrace() {
        BareStore rival = pastItsGrace();
        List<String> before = RedisConsole.list(home, "HGETALL", stateOf(SLOT));
        move(first);
        RestartGraceTest.assertInGrace(attempt(rival, SLOT));

        // The other node forgets all that it did with the slot, which could include a grant.
        RedisConsole.ask(
                first,
                Stream.concat(Stream.of("HSET", stateOf(SLOT)), before.stream()).toArray());
        move(home);
        RestartGraceTest.assertInGrace(attempt(rival, SLOT));
        assertThat(attempt(rival, Layout.BUCKET_SLOTS.get(9))).isInstanceOf(Outcome.Granted.class);
    }

    @Test
    @Tag("long")
    void afterAClustersFirstUseNeitherAConnectNorASlotsFirstUseWaits() {
        clients.guarded(group.plainUrl()).close();
        List<String> logged = clients.log();

        for (String prefix : List.of("first", "second")) {
            LockClient client = clients.guarded(group.plainUrl() + "?layout=native");
            for (int i = 0; i < 20; i++) {
                client.lock(prefix + i).tryAcquire().orElseThrow().close();
            }
        }
        assertThat(logged).isEmpty();
    }

    /** A store with an hour of grace, on nodes whose states say that they took over long ago. */
    private BareStore pastItsGrace() {
        new BareStore(group.plainUrl()).close();
        for (Node node : primaries) {
            for (String state : RedisConsole.list(node, "KEYS", "*:state")) {
                RedisConsole.ask(node, "HSET", state, "since", 1, "settled", 1);
            }
        }
        return clients.add(new BareStore(group.plainUrl(), HOUR, HOUR));
    }

    private void move(Node target) {
        group.moveSlot(SLOT, target, () -> {});
        awaitOwner(target);
    }

    /** Waits until every node has heard of the owner, and of its epoch. */
    private void awaitOwner(Node owner) {
        soon().until(() -> {
            List<ClusterView.Member> seen = group.nodes().stream()
                    .flatMap(node -> ClusterView.parse(RedisConsole.ask(node, "CLUSTER", "NODES")).members().stream())
                    .filter(member -> member.slots().stream().anyMatch(r -> r.first() <= SLOT && SLOT <= r.last()))
                    .toList();
            return seen.stream()
                    .allMatch(member -> member.address().port() == owner.port()
                            && member.epoch() == seen.get(0).epoch());
        });
    }

    private static Outcome attempt(BareStore bare, int slot) {
        return bare.apply(TRY, bare.claim(nameIn(slot)));
    }

    private static String stateOf(int slot) {
        return LAYOUT.root(slot) + "state";
    }

    private static String nameIn(int slot) {
        return IntStream.range(0, 1000)
                .mapToObj(i -> "name" + i)
                .filter(name -> LAYOUT.lockSlot(Name.of(name)) == slot)
                .findFirst()
                .orElseThrow();
    }
}
