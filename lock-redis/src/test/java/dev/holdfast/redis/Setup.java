package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.soon;
import static java.util.stream.Collectors.joining;

import dev.holdfast.LockClient;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedLockServers;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisSentinel;
import dev.holdfast.testbed.RedisServer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Each way to use Redis, at its smallest. */
enum Setup {
    SINGLE("redis://%s"),
    BORROWED("redis://%s"),
    SENTINEL("redis-sentinel://%s/" + RedisSentinel.PRIMARY_NAME),
    CLUSTER("redis-cluster://%s"),
    REDLOCK("redlock://%s");

    private final String url;

    Setup(String url) {
        this.url = url;
    }

    /** The servers that a URL lists, those that have the locks, and all of them. */
    record Servers(List<Node> listed, List<Node> primaries, List<Node> all) {
        Servers(List<Node> all) {
            this(all, all, all);
        }

        void tellPrimaries(Object... command) {
            primaries.forEach(node -> RedisConsole.ask(node, command));
        }

        List<Relay> relays(Clients clients) {
            return listed.stream()
                    .map(node -> clients.add(new Relay(node.port())))
                    .toList();
        }

        void takeOver(List<Relay> relays) {
            for (int i = 0; i < relays.size(); i++) {
                relays.get(i).moveTo(listed.get(i).port());
            }
        }
    }

    Servers start(Clients clients) {
        return switch (this) {
            case SINGLE, BORROWED ->
                new Servers(
                        clients.add(RedisServer.start(RedisServer.process())).nodes());
            case REDLOCK -> new Servers(clients.add(RedLockServers.start()).nodes());
            case CLUSTER -> new Servers(List.of(oneNodeCluster(clients)));
            case SENTINEL -> {
                RedisSentinel group = clients.add(RedisSentinel.start(Clients.PATIENCE));
                yield new Servers(group.sentinels().subList(0, 1), List.of(group.leader()), group.nodes());
            }
        };
    }

    String url(Stream<String> addresses) {
        return url.formatted(addresses.collect(joining(",")));
    }

    LockClient connect(Clients clients, Servers servers) {
        return connect(clients, url(servers.listed.stream().map(Node::address)));
    }

    LockClient connect(Clients clients, List<Relay> relays) {
        return connect(clients, url(relays.stream().map(Relay::address)));
    }

    /** Connects as {@link Clients#guarded} does. */
    LockClient connect(Clients clients, String plainUrl) {
        return this != BORROWED
                ? clients.guarded(plainUrl)
                : clients.add(LockClient.builder()
                        .connection(RedissonTest.redisson(
                                clients,
                                config -> config.setLazyInitialization(true)
                                        .useSingleServer()
                                        .setAddress(plainUrl)))
                        .set("holdfast.close-wait", "0")
                        .set("holdfast.lease", LEASE.toString())
                        .set("holdfast.restart-grace", LEASE.toString())
                        .build());
    }

    /** A node in Cluster mode that knows no other, and has no slots. */
    static Node clusterNode(Clients clients, int busPort) {
        return clients.add(RedisServer.start(RedisServer.process(
                        "--cluster-enabled",
                        "yes",
                        "--cluster-port",
                        Integer.toString(busPort),
                        "--repl-diskless-sync-delay",
                        "0")))
                .leader();
    }

    static Node oneNodeCluster(Clients clients) {
        Node node = clusterNode(clients, Ports.free());
        Stream<Integer> slots = IntStream.range(0, Slots.COUNT).boxed();
        RedisConsole.ask(
                node, Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray());
        soon().until(() -> RedisConsole.ask(node, "CLUSTER", "INFO").contains("cluster_state:ok"));
        return node;
    }

    /** A number from a server's {@code INFO}. */
    static long statistic(Node node, String field) {
        return Long.parseLong(ServerInfo.parse(Address.parse(node.address()), RedisConsole.ask(node, "INFO"))
                .get(field));
    }
}
