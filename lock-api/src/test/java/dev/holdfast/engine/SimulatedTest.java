package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.config.Backends;
import dev.holdfast.config.Settings;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;

/** A base for examples that run on simulated time, so that they can say exactly when things happen. */
abstract class SimulatedTest {
    static final long MS = World.MS;
    static final long LEASE = 10_000 * MS;
    static final Duration MINUTE = Duration.ofMinutes(1);

    final World world = new World(1);
    final EngineLog log = new EngineLog();

    @AfterEach
    void theEngineThrewNothing() {
        log.close();
        assertThat(log.thrown).isEmpty();
    }

    LockClient.Builder builder(String url) {
        return world.new Machine().builder(url);
    }

    Hold take(DistributedLock lock) {
        return world.finish(lock.acquireAsync(MINUTE));
    }

    long tokenOf(DistributedLock lock) {
        try (Hold hold = take(lock)) {
            return hold.token();
        }
    }

    /** The store, as its own tools would reach it. */
    LockStore raw(String space) {
        World.Machine machine = world.new Machine();
        Settings settings = new Settings(new Backends(List.of(new SimBackend(world, machine))));
        settings.set("holdfast.url", "sim:" + space);
        return new Link(settings.resolve().get(0).store(), machine).store;
    }

    void setControl(String space, @Nullable String value) {
        StoredRecord old = world.finish(raw(space).read(Control.KEY));
        String expected = old == null ? null : old.value();
        assertThat(world.finish(raw(space).compareAndSet(Control.KEY, expected, value, null)))
                .isTrue();
    }
}
