package dev.holdfast.engine;

import static dev.holdfast.engine.World.MS;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.mem.MemStore;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code sim:<space>}: the in-process store behind a network that delays, reorders, repeats and loses messages. */
final class SimBackend implements Backend {
    static final long LONGEST_DELAY = 700 * MS;

    private final World world;
    private final World.Machine machine;

    SimBackend(World world, World.Machine machine) {
        this.world = world;
        this.machine = machine;
    }

    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "sim", Set.of("sim"), Consistency.CONSENSUS, Set.of(Capability.values()), Set.of("layout"));
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        String space = config.path() + (config.namespace().equals("default") ? "" : "/" + config.namespace());
        return new Remote(space, new MemStore(world.space(space), config, new Notices(listener)));
    }

    private boolean strikes() {
        return world.faultRate > 0 && world.random.nextDouble() < world.faultRate;
    }

    private long latency() {
        return strikes() ? world.random.nextLong(LONGEST_DELAY) : MS / 2 + world.random.nextLong(MS);
    }

    /** Sends a message: never, once or twice. */
    private void carry(BiConsumer<Long, Runnable> wire, Runnable message) {
        if (machine.cutUntil <= world.now() && !strikes()) {
            wire.accept(latency(), message);
            if (strikes()) {
                wire.accept(latency(), message);
            }
        }
    }

    private final class Notices implements LockStore.Listener {
        private final LockStore.Listener listener;

        Notices(LockStore.Listener listener) {
            this.listener = listener;
        }

        @Override
        public void granted(String claimId, long token) {
            if (!machine.deaf) {
                boolean push = world.random.nextBoolean();
                carry(machine::post, push ? () -> listener.granted(claimId, token) : () -> listener.wake(claimId));
            }
        }

        @Override
        public void wake(String claimId) {
            throw new AssertionError("The in-process store only pushes grants");
        }

        @Override
        public void gone(String claimId) {
            wake(claimId);
        }

        @Override
        public void resync() {
            wake("");
        }
    }

    private final class Remote implements LockStore {
        private final String space;
        private final MemStore store;
        private final int window = world.faultRate > 0 ? 1 + world.random.nextInt(3) : 1;

        Remote(String space, MemStore store) {
            this.space = space;
            this.store = store;
        }

        private <T> CompletableFuture<T> call(Supplier<CompletableFuture<T>> request) {
            CompletableFuture<T> reply = new CompletableFuture<>();
            if (!machine.dead && !world.switchedOff.contains(space)) {
                carry(world::after, () -> {
                    T value = request.get().join();
                    boolean reset = strikes();
                    carry(machine::post, () -> Stages.complete(reply, value, reset ? new IOException("reset") : null));
                });
            }
            return reply;
        }

        @Override
        public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
            machine.batches++;
            if (machine.shardIsDown && lane(batch.get(0).claim().name()) == 1) {
                return CompletableFuture.failedFuture(new IOException("shard down"));
            }
            return call(() -> store.apply(batch)
                    .thenApply(outcomes -> IntStream.range(0, batch.size())
                            .mapToObj(i -> machine.answers.apply(batch.get(i), outcomes.get(i)))
                            .toList()));
        }

        @Override
        public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
            return call(() -> store.renew(claims));
        }

        @Override
        public CompletableFuture<List<StoredClaim>> claims(Name name) {
            return call(() -> store.claims(name));
        }

        @Override
        public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
            return call(() -> store.names(prefix, cursor));
        }

        @Override
        public CompletableFuture<@Nullable StoredRecord> read(Name key) {
            return call(() -> store.read(key));
        }

        @Override
        public CompletableFuture<List<StoredRecord>> records() {
            return call(store::records);
        }

        @Override
        public CompletableFuture<Boolean> compareAndSet(
                Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
            return call(() -> store.compareAndSet(key, expected, value, life));
        }

        @Override
        public Duration lease() {
            return store.lease();
        }

        @Override
        public int lane(Name name) {
            return name.text().startsWith("y") ? 1 : 0;
        }

        @Override
        public int maxInFlight() {
            return window;
        }

        @Override
        public void close() {}
    }
}
