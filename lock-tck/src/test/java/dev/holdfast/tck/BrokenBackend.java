package dev.holdfast.tck;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Opens {@link BrokenStore}s, which the clients of one defect and namespace share. */
public final class BrokenBackend implements Backend {
    private static final Map<String, BrokenServer> SERVERS = new ConcurrentHashMap<>();

    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "broken", Set.of("broken"), Consistency.PROCESS, EnumSet.allOf(Capability.class), Set.of());
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        Defect defect = Arrays.stream(Defect.values())
                .filter(candidate -> candidate.url().equals(config.url()))
                .findFirst()
                .orElseThrow();
        BrokenServer server =
                SERVERS.computeIfAbsent(defect + "/" + config.namespace(), key -> new BrokenServer(defect));
        return new BrokenStore(server, config.lease(), listener);
    }
}
