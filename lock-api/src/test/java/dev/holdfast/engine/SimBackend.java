package dev.holdfast.engine;

import static dev.holdfast.engine.World.MS;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.mem.MemStore;
import dev.holdfast.runtime.Futures;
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
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** {@code sim:<space>}: the in-process store behind a network that delays, reorders, repeats and loses messages. */
final class SimBackend implements Backend {
    static final long LONGEST_DELAY = 700 * MS;
    private static final int PAGE = 40;

    private final World world;
    private final World.Machine machine;

    SimBackend(World world, World.Machine machine) {
        this.world = world;
        this.machine = machine;
    }

    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "sim",
                Set.of("sim"),
                Consistency.CONSENSUS,
                Set.of(Capability.values()),
                Set.of("layout", "restart-grace"));
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        String space = config.path() + (config.namespace().equals("default") ? "" : "/" + config.namespace());
        Wire wire = machine.wire(space);
        wire.begin(Call.OPEN);
        wire.opening.accept(config);
        wire.listener = listener;
        wire.open++;
        return new Remote(space, () -> new MemStore(world.space(space), config, new Notices(listener)));
    }

    /** Each page repeats the last name of the one before, as a real store's may. */
    private static LockStore.Page page(List<Name> names, @Nullable String cursor) {
        int from = cursor == null ? 0 : Integer.parseInt(cursor);
        int to = Math.min(names.size(), from + PAGE);
        return new LockStore.Page(
                names.subList(Math.min(from, to), to), to == names.size() ? null : String.valueOf(to - 1));
    }

    private boolean strikes() {
        return world.faultRate > 0 && world.random.nextDouble() < world.faultRate;
    }

    private long latency() {
        return strikes() ? world.random.nextLong(LONGEST_DELAY) : MS / 2 + world.random.nextLong(MS);
    }

    /** Sends a message: never, once or twice. */
    private void carry(BiConsumer<Long, Runnable> way, Runnable message) {
        if (machine.cutUntil <= world.now() && !strikes()) {
            way.accept(latency(), message);
            if (strikes()) {
                way.accept(latency(), message);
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

    final class Remote implements LockStore {
        private final String space;
        final Supplier<MemStore> store;
        private final Wire wire;
        private final int window = world.faultRate > 0 ? 1 + world.random.nextInt(3) : 1;

        Remote(String space, Supplier<MemStore> store) {
            this.space = space;
            this.store = store;
            this.wire = machine.wire(space);
        }

        private <T> CompletableFuture<T> call(Call call, Supplier<CompletableFuture<T>> request) {
            wire.begin(call);
            long out = wire.lateRequests.getOrDefault(call, 0L);
            long back = wire.lateReplies.getOrDefault(call, 0L);
            CompletableFuture<T> reply = new CompletableFuture<>();
            if (!machine.dead && !world.switchedOff.contains(space)) {
                carry((delay, task) -> world.after(delay + out, task), () -> {
                    T value = request.get().join();
                    boolean reset = strikes();
                    carry(
                            (delay, task) -> machine.post(delay + back, task),
                            () -> Futures.complete(reply, value, reset ? new IOException("reset") : null));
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
            return call(Call.APPLY, () -> wire.answer(batch, store.get()));
        }

        @Override
        public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
            return call(
                    Call.RENEW, () -> store.get().renew(claims).thenApply(outcomes -> wire.renewed(claims, outcomes)));
        }

        @Override
        public CompletableFuture<List<StoredClaim>> claims(Name name) {
            return call(Call.CLAIMS, () -> store.get().claims(name));
        }

        @Override
        public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
            return call(Call.NAMES, () -> store.get().names(prefix, null).thenApply(all -> page(all.names(), cursor)));
        }

        @Override
        public CompletableFuture<@Nullable StoredRecord> read(Name key) {
            return call(Call.READ, () -> store.get().read(key));
        }

        @Override
        public CompletableFuture<List<StoredRecord>> records() {
            return call(Call.RECORDS, () -> store.get().records());
        }

        @Override
        public CompletableFuture<Boolean> compareAndSet(
                Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
            return call(Call.WRITE, () -> store.get().compareAndSet(key, expected, value, life));
        }

        @Override
        public Duration lease() {
            return store.get().lease();
        }

        @Override
        public boolean hasOneSequence() {
            return wire.oneSequence;
        }

        @Override
        public Assumptions assumptions() {
            return wire.assumptions;
        }

        @Override
        public CompletableFuture<Map<String, String>> clusters() {
            return CompletableFuture.completedFuture(wire.clusters);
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
        public void checkName(Name name) {
            if (name.text().startsWith("unfit")) {
                throw new IllegalArgumentException("This store cannot hold " + name);
            }
        }

        @Override
        public void close() {
            wire.open--;
        }
    }
}
