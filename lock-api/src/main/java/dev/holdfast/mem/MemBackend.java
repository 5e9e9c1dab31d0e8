package dev.holdfast.mem;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Serves {@code mem:} and {@code mem:<space>}, for unit tests. Clients in one JVM that name one space share it. */
public final class MemBackend implements Backend {
    private static final Map<List<String>, MemSpace> SPACES = new ConcurrentHashMap<>();

    @Override
    public BackendInfo info() {
        return new BackendInfo("mem", Set.of("mem"), Consistency.PROCESS, Set.of(Capability.values()), Set.of());
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        MemSpace space = SPACES.computeIfAbsent(List.of(config.path(), config.namespace()), key -> new MemSpace());
        return new MemStore(space, config, listener);
    }
}
