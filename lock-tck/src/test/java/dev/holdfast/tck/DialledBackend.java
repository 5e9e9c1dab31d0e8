package dev.holdfast.tck;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.EnumSet;
import java.util.Set;

/** Opens {@link DialledStore}s. The URL's path names the defect. */
public final class DialledBackend implements Backend {
    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "dialled", Set.of("dialled"), Consistency.BEST_EFFORT, EnumSet.allOf(Capability.class), Set.of());
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        return new DialledStore(ConnectionDefect.valueOf(config.path()), config, listener);
    }
}
