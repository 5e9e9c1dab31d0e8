package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.waitFor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisCluster;
import dev.holdfast.testbed.RedisConsole;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;

@Tag("long")
class ClusterTest extends Failovers {
    private static final Layout LAYOUT = new Layout("default", true, false);

    private final RedisCluster group = clients.add(RedisCluster.start(Duration.ofSeconds(2), 1, 1, 2));

    @Override
    RedisCluster group() {
        return group;
    }

    @Override
    String name() {
        return nameNear(8192);
    }

    private static String nameNear(int slot) {
        return IntStream.range(0, 1000)
                .mapToObj(i -> "name" + i)
                .filter(name -> LAYOUT.lockSlot(Name.of(name)) / 1024 == slot / 1024)
                .findFirst()
                .orElseThrow();
    }

    @Override
    List<Node> witnessesCutOff() {
        return List.of();
    }

    @Test
    void aHoldAndItsWaiterMoveWithTheirSlot() {
        String url = group.plainUrl();
        Hold hold = hold(clients.connect(url, "lease=5s", "restart-grace=5s"), name());
        CompletableFuture<Hold> waiter = waitFor(clients.connect(url, "lease=5s", "restart-grace=5s"), name());
        LockClient rival = clients.connect(url, "lease=5s", "restart-grace=5s", "timeout=1s");
        int slot = LAYOUT.lockSlot(Name.of(name()));
        Node target = group.primaryOf(0);

        group.moveSlot(
                slot,
                target,
                () -> assertThatThrownBy(() -> rival.lock(name()).tryAcquire())
                        .isInstanceOf(LockUnavailableException.class));
        assertThat(RedisConsole.ask(target, "EXISTS", LAYOUT.lockKey(Name.of(name()))))
                .isEqualTo("1");
        assertStaysValid(hold, Duration.ofSeconds(6));
        assertThat(waiter).isNotDone();
        hold.close();
        assertTakesOver(waiter, hold);
    }

    @Test
    void aWaiterListensOnItsNamesOwnPrimaryUntilThatStepsDown() {
        LockClient holder = clients.connect(group.url());
        LockClient rival = clients.connect(group.url());
        for (String name : List.of(nameNear(0), nameNear(8192), nameNear(16_000))) {
            Hold hold = hold(holder, name);
            CompletableFuture<Hold> waiter = waitFor(rival, name);
            Node primary = group.primaryOf(LAYOUT.lockSlot(Name.of(name)));
            await().until(() -> hasListener(primary));
            hold.close();
            assertTakesOver(waiter, hold);
        }
        for (Node primary : List.of(group.leader(), group.primaryOf(16_000))) {
            assertThat(hasListener(primary)).isTrue();
            RedisConsole.ask(group.replicasOf(primary).get(0), "CLUSTER", "FAILOVER");
            await().atMost(Duration.ofMinutes(1)).until(() -> !hasListener(primary));
        }
    }

    private static boolean hasListener(Node node) {
        return RedisConsole.ask(node, "PUBSUB", "CHANNELS").contains("holdfast:inbox:");
    }

    @Test
    void namesWithAnyBracesAreSeparateLocksUnderTheDocumentedAcl() throws Exception {
        for (Node node : group.nodes()) {
            RedisConsole.ask(node, SecurityTest.documentedAcl());
        }
        LockClient client = clients.guarded(
                "redis-cluster://holdfast:secret@" + group.nodes().get(5).address());
        List<String> names = List.of("x", "{x}", "{", "}", "}{", "{}", "a{}b", "{{x}}", "a{b", "a}b{c}");
        List<Hold> holds = names.stream().map(name -> hold(client, name)).toList();
        assertStaysValid(holds.get(0), LEASE);
        assertThat(holds).allMatch(Hold::isValid);
        assertThat(client.list("")).hasSameSizeAs(names);
        holds.forEach(Hold::close);
        assertThat(client.list("")).isEmpty();
        assertThat(group.nodes())
                .allMatch(node -> RedisConsole.ask(node, "ACL", "LOG").isEmpty());
        assertThatThrownBy(() -> clients.connect("redis://" + group.leader().address()))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("redis-cluster://");
    }

    @Test
    void nativeLocksAndRLocksShareNamesOverABorrowedClient() throws Exception {
        RedissonClient redisson = RedissonTest.redisson(
                clients,
                config -> config.useClusterServers()
                        .addNodeAddress("redis://" + group.leader().address()));
        LockClient client = RedissonTest.borrow(clients, redisson);
        for (String name : List.of("a", "b", "c", "{user}:1")) {
            RedissonTest.assertExcludeAndWakeEachOther(client, redisson.getLock(name));
        }
        RedissonTest.assertShareUnderContention(
                redisson.getLock("hot"),
                client.lock("hot").asLock(),
                clients.connect(group.url(), "layout=native").lock("hot").asLock());
    }
}
