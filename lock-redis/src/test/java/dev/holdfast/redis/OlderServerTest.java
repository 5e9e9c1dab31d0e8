package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.PATIENCE;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What Redis 6.2 does differently, shown on a later server. */
class OlderServerTest {
    @RegisterExtension
    final Clients clients = new Clients();

    /** The error handler of 6.2 joins what was raised to a string, which fails for a table. */
    @Test
    void scriptsRaiseTheirErrorsAsStrings() {
        Node replica = clients.add(RedisServer.start("--replicaof", "127.0.0.1", "" + Ports.free()))
                .leader();
        Node hiding =
                clients.add(RedisServer.start("--rename-command", "INFO", "")).leader();
        String script = "local _, raised = pcall(function() " + Script.PROBE.text
                + " end) return type(raised) .. ' ' .. tostring(raised)";
        assertThat(RedisConsole.ask(replica, "EVAL", script, 1, "state", "1000 0 0", ""))
                .startsWith("string READONLY");
        assertThat(RedisConsole.ask(hiding, "EVAL", script, 1, "state", "1000 0 0", ""))
                .startsWith("string INFO fails");
    }

    @Test
    @Tag("long")
    void anRLockWakesAWaiterOnAClusterWithoutShardedChannels() {
        Node node = clients.add(RedisServer.start(RedisServer.process(
                        "--cluster-enabled",
                        "yes",
                        "--cluster-port",
                        "" + Ports.free(),
                        "--rename-command",
                        "SSUBSCRIBE",
                        "")))
                .leader();
        RedisConsole.ask(
                node,
                Stream.concat(
                                Stream.of("CLUSTER", "ADDSLOTS"),
                                IntStream.range(0, Slots.COUNT).boxed())
                        .toArray());
        soon().until(() -> RedisConsole.ask(node, "CLUSTER", "INFO").contains("cluster_state:ok"));
        // With this lease, nothing but the RLock's message can wake a waiter in time.
        LockClient client =
                clients.connect("redis-cluster://" + node.address(), "layout=native", "restart-grace=0", "lease=PT1H");

        for (String name : List.of("a", "b")) {
            String channel = "redisson_lock__channel:{" + name + "}";
            RedisConsole.ask(node, "HSET", name, "client:1", 1);
            CompletableFuture<Hold> waiter = waitFor(client, name);
            soon().until(() ->
                    RedisConsole.ask(node, "PUBSUB", "CHANNELS", channel).equals(channel)
                            && RedisConsole.ask(node, "INFO", "errorstats").contains("errorstat_ERR"));
            RedisConsole.ask(node, "DEL", name);
            RedisConsole.ask(node, "PUBLISH", channel, 0);
            assertThat(waiter).succeedsWithin(PATIENCE);
        }
    }
}
