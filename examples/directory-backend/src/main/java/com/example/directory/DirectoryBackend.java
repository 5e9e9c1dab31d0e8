package com.example.directory;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** Serves {@code dir:///var/lib/locks}. It is best-effort, since nothing is forced to disk. */
public final class DirectoryBackend implements Backend {
    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "dir", Set.of("dir"), Consistency.BEST_EFFORT, Set.of(Capability.FAIR, Capability.SEMAPHORE), Set.of());
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        if (!config.url().regionMatches(true, 0, "dir:///", 0, 7)) {
            throw new LockConfigException(config + " needs three slashes, as in dir:///var/lib/locks");
        }
        try {
            SharedFile file = new SharedFile(Path.of("/" + config.path()).resolve(config.namespace()));
            return new DirectoryStore(file, config, listener);
        } catch (IOException e) {
            throw new LockConfigException(config + " must name a directory that this user can write to", e);
        }
    }
}
