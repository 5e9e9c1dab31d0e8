package dev.holdfast.testbed;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Redis servers that replicate. Each member logs in to the others as a user of its own, so taking that user's rights
 * away cuts one link, and leaves clients alone.
 */
public abstract sealed class RedisGroup implements Partitionable permits RedisSentinel, RedisCluster {
    private static final int MEMBERS = 6;

    /** Every process, the servers with data first. */
    final List<LocalProcess> members = new ArrayList<>();

    final List<LocalProcess> servers = new ArrayList<>();
    private final Set<Node> cutOff = ConcurrentHashMap.newKeySet();

    RedisGroup() {}

    /** Returns the URL with no options, and so with the default restart grace. */
    public abstract String plainUrl();

    /** Returns a URL without the restart grace, so that new servers grant at once. */
    @Override
    public String url() {
        return plainUrl() + "?restart-grace=0";
    }

    /** Returns the value of {@code address-map} that sends a client through a proxy for each node's address. */
    public static String addressMap(Map<String, String> proxyByAddress) {
        return proxyByAddress.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + entry.getValue())
                .collect(joining(","));
    }

    @Override
    public List<Node> nodes() {
        return List.copyOf(members);
    }

    /** Returns the servers that replicate this one now. */
    public List<Node> replicasOf(Node primary) {
        return servers.stream()
                .filter(server -> replication(server).contains("master_port:" + primary.port() + "\r"))
                .map(Node.class::cast)
                .toList();
    }

    /** Cuts a node off from those that are not isolated. Nodes that are isolated together still reach each other. */
    @Override
    public void isolate(Node node) {
        cutOff.add(node);
        enforce();
    }

    @Override
    public void heal() {
        cutOff.clear();
        enforce();
    }

    @Override
    public void close() {
        members.forEach(LocalProcess::close);
    }

    /** Describes a server. It has a configuration file, so that it keeps its role over a restart. */
    final LocalProcess addServer(String configuration) {
        LocalProcess server = new LocalProcess("redis");
        server.write(
                "users.acl",
                IntStream.range(0, MEMBERS)
                        .mapToObj(index -> "user peer" + index + " on >peer ~* &* +@all\n")
                        .collect(joining("", "user default on nopass ~* &* +@all\n", "")));
        String common = """
                bind 127.0.0.1
                port %d
                aclfile users.acl
                masteruser peer%d
                masterauth peer
                repl-diskless-sync-delay 0
                """.formatted(server.port(), members.size());
        server.command(RedisServer.program(), server.write("redis.conf", common + configuration))
                .readyWhenLogged("Ready to accept connections");
        members.add(server);
        servers.add(server);
        return server;
    }

    /** Starts every member and then runs {@code join}. It closes them all if that fails. */
    final void launch(Runnable join) {
        try {
            members.forEach(LocalProcess::launch);
            members.forEach(LocalProcess::awaitReady);
            join.run();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    final boolean areApart(Node one, Node other) {
        return cutOff.contains(one) != cutOff.contains(other);
    }

    static void awaitSynced(LocalProcess replica) {
        replica.await("copy its primary", () -> replication(replica).contains("master_link_status:up"));
    }

    private static String replication(Node server) {
        return RedisConsole.tryAsk(server, "INFO", "replication");
    }

    private void enforce() {
        for (LocalProcess server : servers) {
            boolean answers = !RedisConsole.tryAsk(server, "PING").isEmpty();
            for (int index = 0; answers && index < members.size(); index++) {
                boolean apart = areApart(server, members.get(index));
                RedisConsole.tryAsk(server, "ACL", "SETUSER", "peer" + index, apart ? "-@all" : "+@all");
                if (apart) {
                    RedisConsole.tryAsk(server, "CLIENT", "KILL", "USER", "peer" + index);
                }
            }
        }
    }
}
