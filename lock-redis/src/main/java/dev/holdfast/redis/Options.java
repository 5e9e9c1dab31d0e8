package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The safety options of both backends.
 *
 * @param grace how long a new primary grants nothing
 * @param acceptsEviction whether a server that may evict locks is allowed
 */
record Options(Duration grace, boolean acceptsEviction) {
    /** The keys that both backends read, and some more. */
    static Set<String> with(String... more) {
        Stream<String> common = Stream.of("restart-grace", "accept-eviction", "tls", "tls-ca", "tls-cert", "tls-key");
        return Stream.concat(common, Stream.of(more)).collect(Collectors.toUnmodifiableSet());
    }

    static Options of(StoreConfig config) {
        Duration grace = config.durationOption("restart-grace", Duration.ofSeconds(10));
        if (!grace.isZero() && grace.compareTo(config.lease()) < 0) {
            throw new LockConfigException("The lease on " + config + " is "
                    + config.lease().toMillis()
                    + " ms, but restart-grace is only " + grace.toMillis() + " ms, so a holder could outlast a"
                    + " restart of Redis. Shorten the lease, or raise restart-grace to it on every client.");
        }
        return new Options(grace, config.booleanOption("accept-eviction", false));
    }
}
