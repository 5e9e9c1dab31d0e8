package dev.holdfast.chaos;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisGroup;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;

/** The ways in which only Redis loses data. */
final class RedisFaults {
    private RedisFaults() {}

    /** The primary comes back at its own address with no data, before the others can miss it. */
    static AutoCloseable replacePrimary(RedisGroup group) throws IOException {
        LocalProcess primary = (LocalProcess) group.leader();
        primary.kill();
        Files.deleteIfExists(primary.directory().resolve("dump.rdb"));
        primary.start();
        return () -> {};
    }

    /** Every server gets a policy that evicts, and for a moment has too little memory to keep any key that it may evict. */
    static AutoCloseable evict(Deployment deployment, Random random) {
        String policy = random.nextBoolean() ? "volatile-lru" : "allkeys-lru";
        // A Sentinel has no such setting.
        List<Node> servers = deployment.nodes().stream()
                .filter(node -> !RedisConsole.ask(node, "INFO", "server").contains("redis_mode:sentinel"))
                .toList();
        for (Node server : servers) {
            set(server, "maxmemory-policy", policy);
            set(server, "maxmemory", "1");
            // Redis evicts before it runs a command, and so before this one.
            set(server, "maxmemory", "0");
        }
        return () -> {
            for (Node server : servers) {
                set(server, "maxmemory-policy", "noeviction");
                // A Sentinel may have had the policy saved meanwhile. A server with no file refuses this.
                RedisConsole.tryAsk(server, "CONFIG", "REWRITE");
            }
        };
    }

    private static void set(Node server, String setting, String value) {
        RedisConsole.ask(server, "CONFIG", "SET", setting, value);
    }
}
