package dev.holdfast.engine;

import static dev.holdfast.engine.World.MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Migration;
import dev.holdfast.StoreStatus;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Mode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** One seeded run: clients that lock at random under faults, and a referee who checks each grant. */
final class Schedule {
    private static final long LEASE = 500 * MS;
    private static final int PERMITS = 2;

    private record Node(World.Machine machine, LockClient client) {}

    private record Held(String name, Mode mode, Hold hold) {}

    private final World world;
    private final Random random;
    private final List<Node> nodes = new ArrayList<>();
    private final List<Held> held = new ArrayList<>();
    private final Set<Hold> seenInvalid = new HashSet<>();
    private final Map<String, Long> lastExclusive = new HashMap<>();
    private final Map<String, Long> lastShared = new HashMap<>();
    private final IdentityHashMap<Object, Node> openWaits = new IdentityHashMap<>();
    private final List<String> violations = new ArrayList<>();
    private final double faultRate;
    private boolean working = true;
    int grants;

    Schedule(long seed) {
        world = new World(seed);
        random = world.random;
        faultRate = new double[] {0, 0.003, 0.02, 0.06}[random.nextInt(4)];
    }

    List<String> runOnOneStore() {
        start("a");
        for (int i = 0; i < 3; i++) {
            disturb();
        }
        return settle("a");
    }

    /** Rolls every node from one store to another, with an operator who is sometimes early and sometimes killed. */
    List<String> runMove() {
        start("a");
        move("a", "b");
        boolean back = random.nextInt(4) == 0;
        if (back) {
            move("b", "a");
        }
        return settle(back ? "a" : "b");
    }

    private void start(String space) {
        for (int i = 0; i < 3; i++) {
            nodes.add(connect(space, ""));
        }
        world.faultRate = faultRate;
    }

    private void move(String from, String to) {
        for (int i = 0; i < nodes.size(); i++) {
            if (random.nextInt(3) == 0) {
                tryCutover(from, to);
            }
            replace(i, from, to);
        }
        for (int tries = 0; !tryCutover(from, to); tries++) {
            assertThat(tries).as("cutovers that failed").isLessThan(300);
            world.runFor(50 * MS);
            world.faultRate *= 0.7;
        }
        world.faultRate = faultRate;
        for (int i = 0; i < nodes.size(); i++) {
            replace(i, to, "");
        }
    }

    private boolean tryCutover(String from, String to) {
        World.Machine machine = world.new Machine();
        if (random.nextBoolean()) {
            world.after(random.nextLong(70 * MS), () -> machine.dead = true);
        }
        try (Migration migration = builder(machine, from, to).migration("default")) {
            return migration.cutover(step -> {}).phase() == Migration.Phase.ACTIVE;
        } catch (LockException refusedOrKilled) {
            return false;
        }
    }

    private void replace(int index, String url, String migrateTo) {
        Node old = nodes.get(index);
        if (random.nextInt(4) == 0) {
            old.machine().dead = true;
        } else if (!old.machine().dead) {
            old.client().close();
        }
        nodes.set(index, connect(url, migrateTo));
        disturb();
    }

    private LockClient.Builder builder(World.Machine machine, String url, String migrateTo) {
        return machine.builder("sim:" + url)
                .set("holdfast.migrate-to", migrateTo.isEmpty() ? "" : "sim:" + migrateTo)
                .lease(Duration.ofNanos(LEASE))
                .set("holdfast.timeout", "80ms")
                .set("holdfast.close-wait", "20ms");
    }

    private Node connect(String url, String migrateTo) {
        double rate = world.faultRate;
        for (int tries = 0; ; tries++) {
            World.Machine machine = world.new Machine();
            try {
                Node node = new Node(machine, builder(machine, url, migrateTo).build());
                world.faultRate = rate;
                work(node);
                work(node);
                return node;
            } catch (LockException e) {
                assertThat(tries).as("connects that failed: %s", e).isLessThan(100);
                world.faultRate *= 0.5;
                world.runFor(50 * MS);
            }
        }
    }

    private void disturb() {
        Node node = nodes.get(random.nextInt(nodes.size()));
        long until = world.now() + random.nextLong(2 * LEASE);
        switch (random.nextInt(8)) {
            case 0 -> node.machine().pausedUntil = until;
            case 1 -> node.machine().cutUntil = until;
            case 2 -> node.machine().dead = true;
            case 3 -> forceRelease(node);
            default -> {}
        }
        world.runFor(random.nextLong(LEASE / 2));
    }

    private void forceRelease(Node node) {
        if (held.isEmpty() || node.machine().dead) {
            return;
        }
        Held victim = held.get(random.nextInt(held.size()));
        try {
            node.client().forceRelease(victim.name(), victim.hold().tokens().get(victim.name()));
        } catch (LockUnavailableException | LockConfigException e) {
            // The operator may give up half-way: the referee still watches.
        }
    }

    private void work(Node node) {
        node.machine().post(random.nextLong(40 * MS), () -> {
            try {
                if (working) {
                    acquire(node);
                }
            } catch (IllegalStateException closed) {
                assertThat(closed).hasMessageContaining("closed");
            }
        });
    }

    private void acquire(Node node) {
        LockClient client = node.client();
        int kind = random.nextInt(7);
        String name = kind == 0 ? "s" : random.nextInt(4) == 0 ? "y" : "x";
        Mode mode = kind == 0 ? new Mode(PERMITS) : kind == 1 ? Mode.SHARED : Mode.EXCLUSIVE;
        DistributedLock lock = switch (kind) {
            case 0 -> client.semaphore(name, PERMITS);
            case 1 -> client.readWriteLock(name).read();
            case 2 -> client.fairLock(name);
            case 3 -> client.lockAll(List.of("y", "x"));
            case 4 -> client.lock(name).maxHold(Duration.ofMillis(30));
            default -> client.lock(name);
        };
        long wait = random.nextInt(4) == 0 ? 0 : random.nextLong(LEASE);
        CompletableFuture<Optional<Hold>> future = lock.tryAcquireAsync(Duration.ofNanos(wait));
        openWaits.put(future, node);
        if (random.nextInt(6) == 0) {
            node.machine().post(random.nextLong(6 * MS), () -> future.cancel(false));
        }
        Futures.onDone(future, (hold, error) -> {
            openWaits.remove(future);
            if (error == null && hold.isPresent()) {
                hold(node, mode, hold.get());
            } else {
                work(node);
            }
        });
    }

    private void hold(Node node, Mode mode, Hold hold) {
        grants++;
        hold.tokens().forEach((name, token) -> referee(new Held(name, mode, hold), token));
        long time = random.nextInt(20) == 0 ? random.nextLong(3 * LEASE) : random.nextLong(6 * MS);
        node.machine().post(time, () -> {
            held.removeIf(other -> other.hold().equals(hold));
            Futures.after(hold.closeAsync(), () -> work(node));
        });
    }

    private boolean isValid(Hold hold) {
        boolean valid = hold.isValid();
        if (!valid) {
            seenInvalid.add(hold);
        } else if (seenInvalid.contains(hold)) {
            violations.add(hold + " turned valid again");
        }
        return valid;
    }

    private void referee(Held next, long token) {
        if (!isValid(next.hold())) {
            return;
        }
        List<Held> others = held.stream()
                .filter(other -> other.name().equals(next.name()) && isValid(other.hold()))
                .toList();
        Mode mode = next.mode();
        if (mode.isPermit()
                ? others.size() >= PERMITS
                : others.stream()
                        .anyMatch(other -> mode.isExclusive() || other.mode().isExclusive())) {
            violations.add(next + " overlaps " + others);
        }
        held.add(next);
        long exclusive = lastExclusive.getOrDefault(next.name(), 0L);
        long floor = mode.isShared() ? exclusive : Math.max(exclusive, lastShared.getOrDefault(next.name(), 0L)) + 1;
        if (!mode.isPermit()) {
            if (token < floor) {
                violations.add(next + " has a token below " + floor);
            }
            (mode.isShared() ? lastShared : lastExclusive).merge(next.name(), token, Math::max);
        }
    }

    /** Heals everything, and checks that all is freed and that locking works. */
    private List<String> settle(String space) {
        working = false;
        world.faultRate = 0;
        world.runFor(SimBackend.LONGEST_DELAY);
        World.Machine machine = world.new Machine();
        try (LockClient client = builder(machine, space, "").build()) {
            long deadline = world.now() + 14 * LEASE;
            while (world.now() < deadline
                    && (!client.list("").isEmpty() || !busyNodes().isEmpty())) {
                world.runFor(LEASE / 5);
            }
            client.list("").forEach(info -> violations.add("never freed: " + info));
            busyNodes()
                    .forEach(node ->
                            violations.add("never idle: " + node.client().status()));
            Hold hold = world.finish(client.lockAll(List.of("x", "y")).acquireAsync(Duration.ofNanos(4 * LEASE)));
            hold.tokens().forEach((name, token) -> referee(new Held(name, Mode.EXCLUSIVE, hold), token));
            hold.close();
        }
        return violations;
    }

    private List<Node> busyNodes() {
        return Stream.concat(openWaits.values().stream(), nodes.stream().filter(node -> {
                    StoreStatus status = node.client().status().get(0);
                    return status.holders() > 0 || status.waiters() > 0 || !status.available();
                }))
                .filter(node -> !node.machine().dead)
                .toList();
    }
}
