package dev.holdfast.chaos;

import dev.holdfast.tck.chaos.Fault;
import dev.holdfast.tck.chaos.Seat;
import dev.holdfast.tck.chaos.Target;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.Partitionable;
import dev.holdfast.testbed.RedisGroup;
import dev.holdfast.testbed.RedisSentinel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.regex.Pattern;

/** A deployment of the testbed, with the faults that its shape allows. */
record Servers(Deployment deployment, Duration lease) implements Target {
    /** Long enough for the other servers to notice, and to choose a new leader. */
    private static final double ELECTION_LEASES = 2;

    @Override
    public Map<String, String> keys() {
        return keys(deployment.url(), lease);
    }

    /** The testbed turns Redis's restart grace off, so that new servers grant at once. These keys turn it on. */
    static Map<String, String> keys(String testbedUrl, Duration lease) {
        String time = lease.toMillis() + "ms";
        return Map.of(
                "holdfast.url", testbedUrl.replace("restart-grace=0", "restart-grace=" + time), "holdfast.lease", time);
    }

    private String url() {
        return Objects.requireNonNull(keys().get("holdfast.url"));
    }

    @Override
    public List<String> endpoints() {
        return deployment.nodes().stream().map(Node::address).toList();
    }

    @Override
    public Map<String, String> keysThrough(Map<String, String> proxyByEndpoint) {
        Map<String, String> keys = new HashMap<>(keys());
        keys.put(
                "holdfast.url",
                deployment instanceof RedisGroup
                        ? url() + "&address-map=" + RedisGroup.addressMap(proxyByEndpoint)
                        : Pattern.compile("127\\.0\\.0\\.1:\\d+")
                                .matcher(url())
                                .replaceAll(found -> Objects.requireNonNull(proxyByEndpoint.get(found.group()))));
        return keys;
    }

    @Override
    public Duration expiryStep() {
        return Duration.ofMillis(500);
    }

    @Override
    public List<Fault> serverFaults() {
        List<Fault> faults = new ArrayList<>(List.of(
                new Fault("kill server", 0, (seat, random) -> kill(any(random))),
                new Fault("pause server", 0, (seat, random) -> pause(any(random))),
                new Fault("restart server", 0, (seat, random) -> {
                    kill(deployment.leader()).close();
                    return () -> {};
                })));
        if (deployment instanceof Partitionable group) {
            faults.add(new Fault(
                    "fail over",
                    ELECTION_LEASES,
                    (seat, random) -> random.nextBoolean() ? kill(group.leader()) : pause(group.leader())));
            faults.add(new Fault("isolate server", 1, (seat, random) -> {
                group.isolate(any(random));
                return group::heal;
            }));
            faults.add(new Fault("split with client", ELECTION_LEASES, (seat, random) -> split(group, seat)));
        }
        return faults;
    }

    /** The leader and one client are left with each other. A Redis primary also keeps one replica. */
    private static AutoCloseable split(Partitionable group, Seat seat) {
        List<Node> side = new ArrayList<>(List.of(group.leader()));
        if (group instanceof RedisSentinel redis) {
            redis.replicasOf(side.get(0)).stream().findFirst().ifPresent(side::add);
        }
        side.forEach(group::isolate);
        AutoCloseable cut = seat.cutAllBut(side.stream().map(Node::address).toList());
        return () -> {
            group.heal();
            cut.close();
        };
    }

    private Node any(Random random) {
        return deployment.nodes().get(random.nextInt(deployment.nodes().size()));
    }

    private static AutoCloseable kill(Node node) {
        node.kill();
        return node::start;
    }

    private static AutoCloseable pause(Node node) {
        node.pause();
        return node::resume;
    }
}
