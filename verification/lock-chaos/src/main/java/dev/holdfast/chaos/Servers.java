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
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** A deployment of the testbed, with those of the {@code wanted} faults that its shape allows. */
record Servers(Deployment deployment, Duration lease, List<String> wanted) implements Target {
    static final String KILL = "kill server";
    static final String PAUSE = "pause server";
    static final String RESTART = "restart server";
    static final String FAIL_OVER = "fail over";
    static final String ISOLATE = "isolate server";
    static final String SPLIT = "split with client";
    static final String REPLACE = "replace server";
    static final String MOVE = "move address";
    static final String EVICT = "evict keys";
    static final List<String> FAULTS = List.of(KILL, PAUSE, RESTART, FAIL_OVER, ISOLATE, SPLIT, REPLACE, MOVE, EVICT);

    private static final Pattern ADDRESS = Pattern.compile("127\\.0\\.0\\.1:\\d+");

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
                        : withAddresses(url(), address -> Objects.requireNonNull(proxyByEndpoint.get(address))));
        return keys;
    }

    static String withAddresses(String url, UnaryOperator<String> replacement) {
        return ADDRESS.matcher(url).replaceAll(found -> replacement.apply(found.group()));
    }

    @Override
    public Duration expiryStep() {
        return Duration.ofMillis(500);
    }

    @Override
    public List<Fault> serverFaults() {
        List<Fault> faults = new ArrayList<>(List.of(
                new Fault(KILL, 0, (seat, random) -> kill(any(random))),
                new Fault(PAUSE, 0, (seat, random) -> pause(any(random))),
                new Fault(RESTART, 0, (seat, random) -> {
                    kill(deployment.leader()).close();
                    return () -> {};
                })));
        if (deployment instanceof Partitionable group) {
            faults.add(new Fault(
                    FAIL_OVER,
                    ELECTION_LEASES,
                    (seat, random) -> random.nextBoolean() ? kill(group.leader()) : pause(group.leader())));
            faults.add(new Fault(ISOLATE, 1, (seat, random) -> {
                group.isolate(any(random));
                return group::heal;
            }));
            faults.add(new Fault(SPLIT, ELECTION_LEASES, (seat, random) -> split(group, seat)));
        }
        if (deployment instanceof Replaceable replaceable) {
            faults.addAll(replaceable.faults());
        }
        if (deployment instanceof RedisGroup group) {
            faults.add(new Fault(REPLACE, 0, (seat, random) -> RedisFaults.replacePrimary(group)));
        }
        if (deployment.url().matches("(redis|redlock).*")) {
            faults.add(new Fault(EVICT, 0, (seat, random) -> RedisFaults.evict(deployment, random)));
        }
        return faults.stream().filter(fault -> wanted.contains(fault.name())).toList();
    }

    @Override
    public boolean faultsServersInEveryRound() {
        return !wanted.equals(FAULTS);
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
