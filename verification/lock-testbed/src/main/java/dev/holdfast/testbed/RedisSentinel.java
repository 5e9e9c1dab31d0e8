package dev.holdfast.testbed;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A Redis primary with two replicas, and three Sentinels. The {@link #nodes} are in that order. */
public final class RedisSentinel extends RedisGroup {
    /** What the Sentinels call the primary. */
    public static final String PRIMARY_NAME = "locks";

    private final List<LocalProcess> sentinels =
            Stream.generate(() -> new LocalProcess("sentinel")).limit(3).toList();

    private RedisSentinel(Duration downAfter) {
        LocalProcess primary = addServer("");
        List<LocalProcess> replicas = Stream.generate(() -> addServer("replicaof 127.0.0.1 " + primary.port() + "\n"))
                .limit(2)
                .toList();
        for (LocalProcess sentinel : sentinels) {
            StringBuilder lines = new StringBuilder(
                    """
                    bind 127.0.0.1
                    port %2$d
                    sentinel myid %2$040d
                    sentinel monitor %1$s 127.0.0.1 %3$d 2
                    sentinel down-after-milliseconds %1$s %4$d
                    sentinel failover-timeout %1$s 4000
                    sentinel auth-user %1$s peer%5$d
                    sentinel auth-pass %1$s peer
                    """.formatted(PRIMARY_NAME, sentinel.port(), primary.port(), downAfter.toMillis(), members.size()));
            replicas.forEach(replica ->
                    lines.append("sentinel known-replica %s 127.0.0.1 %d\n".formatted(PRIMARY_NAME, replica.port())));
            sentinels.stream()
                    .filter(other -> other != sentinel)
                    .forEach(other -> lines.append("sentinel known-sentinel %s 127.0.0.1 %2$d %2$040d\n"
                            .formatted(PRIMARY_NAME, other.port())));
            members.add(sentinel.command(
                            RedisServer.program(), sentinel.write("sentinel.conf", lines.toString()), "--sentinel")
                    .readyWhenLogged("+monitor"));
        }
        launch(() -> {
            replicas.forEach(RedisGroup::awaitSynced);
            sentinels.forEach(sentinel -> sentinel.await("reach the replicas", () -> {
                String seen = RedisConsole.tryAsk(sentinel, "SENTINEL", "REPLICAS", PRIMARY_NAME);
                return seen.contains("master-port\n" + primary.port()) && !seen.contains("disconnected");
            }));
        });
    }

    /** Starts a deployment that fails over after a second and a half of silence. */
    public static RedisSentinel start() {
        return start(Duration.ofMillis(1500));
    }

    /** Starts a deployment that fails over after this much silence. */
    public static RedisSentinel start(Duration downAfter) {
        return new RedisSentinel(downAfter);
    }

    /** Returns the Sentinels. */
    public List<Node> sentinels() {
        return List.copyOf(sentinels);
    }

    @Override
    public String plainUrl() {
        return sentinels.stream().map(Node::address).collect(joining(",", "redis-sentinel://", "/" + PRIMARY_NAME));
    }

    /** Returns the primary in the newest configuration that a Sentinel has. */
    @Override
    public Node leader() {
        Node leader = servers.get(0);
        long newest = -1;
        for (Node sentinel : sentinels) {
            List<String> fields = RedisConsole.tryAsk(sentinel, "SENTINEL", "MASTER", PRIMARY_NAME)
                    .lines()
                    .toList();
            long epoch = fields.isEmpty() ? -1 : Long.parseLong(fields.get(fields.indexOf("config-epoch") + 1));
            if (epoch > newest && !fields.get(fields.indexOf("flags") + 1).contains("failover_in_progress")) {
                int port = Integer.parseInt(fields.get(fields.indexOf("port") + 1));
                leader = servers.stream()
                        .filter(server -> server.port() == port)
                        .findFirst()
                        .orElseThrow();
                newest = epoch;
            }
        }
        return leader;
    }
}
