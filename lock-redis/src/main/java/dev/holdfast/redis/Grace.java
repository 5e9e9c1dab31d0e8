package dev.holdfast.redis;

import dev.holdfast.Finding;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The restart grace, as a client that connects sees it. The scripts enforce it. */
final class Grace {
    private static final System.Logger LOG = System.getLogger(Grace.class.getPackageName());

    private Grace() {}

    static void waitOut(StoreConfig config, Duration left) {
        if (left.isZero()) {
            return;
        }
        LOG.log(
                Level.INFO,
                () -> config + " is new to Holdfast, or has just restarted, failed over or lost data. It may lack locks"
                        + " that are still held, here or on a server that it replaces. Waiting " + left.toMillis()
                        + " ms, once, for them to run out (restart-grace).");
        try {
            TimeUnit.MILLISECONDS.sleep(left.toMillis() + 1);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockUnavailableException("Interrupted while waiting out the restart-grace of " + config, e);
        }
    }

    static Finding finding(Options options) {
        return options.grace().isZero()
                ? Finding.warning(
                        "restart-grace",
                        "It is off, so a restart or a failover can give a lock two holders",
                        "Remove restart-grace=0 outside tests.")
                : Finding.ok(
                        "restart-grace",
                        "A new primary grants nothing for " + options.grace().toMillis() + " ms");
    }
}
