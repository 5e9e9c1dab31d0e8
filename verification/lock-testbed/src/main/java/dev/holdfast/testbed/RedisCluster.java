package dev.holdfast.testbed;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * A Redis Cluster of three primaries and three replicas. By default each primary has one replica. The {@link #nodes}
 * start with the primaries, in the order of their slots.
 */
public final class RedisCluster extends RedisGroup {
    private static final int SHARDS = 3;
    private static final int SLOTS = 16_384;

    private final Map<String, Node> nodesById = new ConcurrentHashMap<>();
    private final List<ClusterBus> buses = new ArrayList<>();

    private RedisCluster(Duration nodeTimeout, int[] primaryOfReplica) {
        for (int i = 0; i < 2 * SHARDS; i++) {
            int index = i;
            ClusterBus bus = new ClusterBus(
                    sender -> nodesById.containsKey(sender) && areApart(nodesById.get(sender), servers.get(index)));
            buses.add(bus);
            addServer("""
                    cluster-enabled yes
                    cluster-node-timeout %d
                    cluster-port %d
                    cluster-announce-ip 127.0.0.1
                    cluster-announce-bus-port %d
                    cluster-allow-replica-migration no
                    cluster-replica-validity-factor 0
                    cluster-require-full-coverage no
                    """.formatted(nodeTimeout.toMillis(), bus.serverPort, bus.port));
        }
        launch(() -> join(primaryOfReplica));
    }

    /** Starts a Cluster that fails over after a second and a half of silence. */
    public static RedisCluster start() {
        return start(Duration.ofMillis(1500), 0, 1, 2);
    }

    /** Starts a Cluster with this {@code cluster-node-timeout}, and the index of each replica's primary. */
    public static RedisCluster start(Duration nodeTimeout, int first, int second, int third) {
        return new RedisCluster(nodeTimeout, new int[] {first, second, third});
    }

    @Override
    public String plainUrl() {
        return servers.stream().map(Node::address).collect(joining(",", "redis-cluster://", ""));
    }

    /** Returns the primary of the middle slots. */
    @Override
    public Node leader() {
        return primaryOf(SLOTS / 2);
    }

    /** Returns the node that claims a slot with the highest epoch, or claimed it last if it is down. */
    public Node primaryOf(int slot) {
        Node primary = servers.get(0);
        long newest = -1;
        for (Node server : servers) {
            for (String line :
                    RedisConsole.tryAsk(server, "CLUSTER", "NODES").lines().toList()) {
                String[] words = line.split(" ", -1);
                if (Stream.of(words).skip(8).anyMatch(range -> covers(range, slot))
                        && Long.parseLong(words[6]) > newest) {
                    newest = Long.parseLong(words[6]);
                    primary = nodesById.getOrDefault(words[0], primary);
                }
            }
        }
        return primary;
    }

    /** Moves a slot with its keys as a reshard does, and runs {@code halfway} once the first key has gone. */
    public void moveSlot(int slot, Node target, Runnable halfway) {
        Node source = primaryOf(slot);
        RedisConsole.ask(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", id(source));
        RedisConsole.ask(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", id(target));
        List<String> keys = RedisConsole.list(source, "CLUSTER", "GETKEYSINSLOT", slot, 100_000);
        for (String key : keys) {
            RedisConsole.ask(source, "MIGRATE", "127.0.0.1", target.port(), key, 0, 5000);
            if (key.equals(keys.get(0))) {
                halfway.run();
            }
        }
        RedisConsole.ask(target, "CLUSTER", "SETSLOT", slot, "NODE", id(target));
        RedisConsole.ask(source, "CLUSTER", "SETSLOT", slot, "NODE", id(target));
    }

    @Override
    public void close() {
        super.close();
        buses.forEach(ClusterBus::close);
    }

    private void join(int[] primaryOfReplica) {
        for (int i = 0; i < servers.size(); i++) {
            LocalProcess server = servers.get(i);
            nodesById.put(id(server), server);
            RedisConsole.ask(server, "CLUSTER", "SET-CONFIG-EPOCH", i + 1);
            if (i < SHARDS) {
                RedisConsole.ask(server, "CLUSTER", "ADDSLOTSRANGE", i * SLOTS / SHARDS, (i + 1) * SLOTS / SHARDS - 1);
            }
        }
        for (int i = 0; i < servers.size(); i++) {
            for (int j = 0; j < i; j++) {
                RedisConsole.ask(
                        servers.get(i),
                        "CLUSTER",
                        "MEET",
                        "127.0.0.1",
                        servers.get(j).port(),
                        buses.get(j).port);
            }
        }
        for (int i = 0; i < SHARDS; i++) {
            LocalProcess replica = servers.get(SHARDS + i);
            String primary = id(servers.get(primaryOfReplica[i]));
            replica.await(
                    "follow its primary",
                    () -> RedisConsole.tryAsk(replica, "CLUSTER", "REPLICATE", primary)
                            .equals("OK"));
        }
        servers.subList(SHARDS, servers.size()).forEach(RedisGroup::awaitSynced);
        servers.forEach(server -> server.await("see the whole Cluster", () -> {
            String state = RedisConsole.tryAsk(server, "CLUSTER", "INFO");
            long replicas = RedisConsole.tryAsk(server, "CLUSTER", "NODES")
                    .lines()
                    .filter(line -> line.contains("slave "))
                    .count();
            return state.contains("cluster_state:ok")
                    && state.contains("cluster_slots_ok:" + SLOTS)
                    && replicas == SHARDS;
        }));
    }

    private static String id(Node node) {
        return RedisConsole.ask(node, "CLUSTER", "MYID");
    }

    private static boolean covers(String range, int slot) {
        String[] ends = range.split("-", -1);
        return range.matches("[\\d-]+")
                && Integer.parseInt(ends[0]) <= slot
                && slot <= Integer.parseInt(ends[ends.length - 1]);
    }
}
