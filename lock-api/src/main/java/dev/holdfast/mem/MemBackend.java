package dev.holdfast.mem;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Serves {@code mem:} and {@code mem:<space>}, for unit tests. Clients in one JVM that name one space share it. */
public final class MemBackend implements Backend {
    private static final long TOKEN_EPOCH_MILLIS =
            Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final long TOKENS_PER_MILLI = 10_000;
    private static final Map<List<String>, MemSpace> SPACES = new ConcurrentHashMap<>();

    @Override
    public BackendInfo info() {
        return new BackendInfo("mem", Set.of("mem"), Consistency.PROCESS, Set.of(Capability.values()), Set.of());
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        MemSpace space = SPACES.computeIfAbsent(
                List.of(config.path(), config.namespace()), key -> new MemSpace(MemBackend::nextToken));
        return new MemStore(space, config, listener);
    }

    /**
     * Tokens follow the wall clock, so that a fence in a database that outlives this JVM accepts the next run's. They rise
     * faster than a lock can change hands, and stay below 2<sup>53</sup> until 2054.
     */
    private static long nextToken(long last) {
        return Math.max(last + 1, (System.currentTimeMillis() - TOKEN_EPOCH_MILLIS) * TOKENS_PER_MILLI);
    }
}
