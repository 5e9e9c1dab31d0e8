package dev.holdfast.engine;

import static dev.holdfast.engine.World.MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.runtime.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Nodes with three different routings come and go, and lock the same names at random. */
class RoutingPropertyTest {
    private static final long LEASE = 500 * MS;

    private final List<Hold> holds = new ArrayList<>();
    private final List<String> overlaps = new ArrayList<>();
    private int grants;

    @Test
    void nodesThatShareAStoreNeverBothHoldAName() {
        try (EngineLog log = new EngineLog()) {
            for (int seed = 0; seed < 150; seed++) {
                run(new World(seed));
                assertThat(overlaps).as("seed %d", seed).isEmpty();
                assertThat(log.thrown).as("seed %d", seed).isEmpty();
            }
        }
        assertThat(grants).isGreaterThan(1_500);
    }

    private void run(World world) {
        Random random = world.random;
        List<LockClient> clients = new ArrayList<>();
        holds.clear();
        for (int step = 0; step < 60; step++) {
            if (clients.isEmpty() || (clients.size() < 4 && random.nextInt(8) == 0)) {
                clients.add(connect(world));
            }
            LockClient client = clients.get(random.nextInt(clients.size()));
            if (random.nextInt(12) == 0) {
                clients.remove(client);
                client.close();
            } else {
                acquire(world, client, (random.nextBoolean() ? "pay:" : "order:") + random.nextInt(2));
            }
            world.runFor(random.nextBoolean() ? random.nextLong(4 * MS) : random.nextLong(LEASE / 2));
        }
    }

    private static LockClient connect(World world) {
        int routing = world.random.nextInt(3);
        LockClient.Builder builder = world.new Machine()
                .builder(routing == 2 ? "sim:b" : "sim:a")
                .lease(Duration.ofNanos(LEASE))
                .set("holdfast.close-wait", "0");
        if (routing > 0) {
            builder.set("holdfast.use.pay.names", "pay:*")
                    .set("holdfast.use.pay.url", routing == 2 ? "sim:a" : "sim:b");
        }
        return builder.build();
    }

    private void acquire(World world, LockClient client, String name) {
        Duration wait = Duration.ofNanos(world.random.nextBoolean() ? 0 : LEASE);
        Futures.onDone(client.lock(name).acquireAsync(wait), (hold, error) -> {
            if (error == null && hold.isValid()) {
                grants++;
                holds.removeIf(other -> !other.isValid());
                holds.stream()
                        .filter(other -> other.name().equals(name))
                        .forEach(other -> overlaps.add(hold + " beside " + other));
                holds.add(hold);
                world.after(world.random.nextLong(2 * LEASE), () -> Futures.after(hold.closeAsync(), () -> {}));
            }
        });
    }
}
