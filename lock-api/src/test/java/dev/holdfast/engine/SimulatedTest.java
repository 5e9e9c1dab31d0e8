package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.config.Backends;
import dev.holdfast.config.Settings;
import dev.holdfast.local.Caller;
import dev.holdfast.recipes.BaseLock;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.StoreConnection;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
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

    /** A hold that belongs to this thread, as one from a blocking acquire does. */
    Hold own(DistributedLock lock) {
        return world.finish(((BaseLock) lock).start(LEASE, new Caller(Thread.currentThread(), false)))
                .orElseThrow();
    }

    /** Adds a waiter whose fate does not matter. */
    void addWaiter(DistributedLock lock) {
        var _ = queue(lock);
    }

    /** Starts a wait, and lets its claim reach the store. */
    CompletableFuture<Hold> queue(DistributedLock lock) {
        CompletableFuture<Hold> waiting = lock.acquireAsync(MINUTE);
        world.runFor(20 * MS);
        assertThat(waiting).isNotDone();
        return waiting;
    }

    boolean isFree(DistributedLock lock) {
        Optional<Hold> hold = world.finish(lock.tryAcquireAsync(Duration.ZERO));
        hold.ifPresent(Hold::close);
        return hold.isPresent();
    }

    Throwable failureOf(CompletableFuture<?> future) {
        return catchThrowable(() -> world.finish(future));
    }

    /** The simulated time that a step takes. */
    long timeOf(Runnable step) {
        long start = world.now();
        step.run();
        return world.now() - start;
    }

    /** A name's claims at this instant, with no time passing. */
    List<StoredClaim> stored(String space, Name name) {
        return direct(space).claims(name).join();
    }

    List<StoredClaim> stored(String name) {
        return stored("a", Name.of(name));
    }

    /** Removes a name's first claim behind its client's back. */
    void delete(String space, Name name) {
        Claim claim = stored(space, name).get(0).claim();
        direct(space)
                .apply(List.of(new Request(Request.Action.RELEASE, claim, 0)))
                .join();
    }

    /** The store with no network in front of it. */
    LockStore direct(String space) {
        return ((SimBackend.Remote) raw(space)).store.get();
    }

    ControlRecord control(String space) {
        return ControlRecord.parse(direct(space).read(ControlRecord.KEY).join(), space);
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
        return StoreConnection.open(settings.resolve().get(0).store(), new EngineLoop(machine))
                .store();
    }

    void setControl(String space, @Nullable String value) {
        StoredRecord old = world.finish(raw(space).read(ControlRecord.KEY));
        String expected = old == null ? null : old.value();
        assertThat(world.finish(raw(space).compareAndSet(ControlRecord.KEY, expected, value, null)))
                .isTrue();
    }
}
