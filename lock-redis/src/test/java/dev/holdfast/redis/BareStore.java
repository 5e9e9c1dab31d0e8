package dev.holdfast.redis;

import dev.holdfast.testbed.BareConnection;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A Redis or RedLock store with no engine above it, in the namespace {@code bare}. */
final class BareStore extends BareConnection {
    BareStore(String plainUrl) {
        this(plainUrl, Duration.ofMinutes(5), Duration.ZERO);
    }

    BareStore(String plainUrl, Duration lease, Duration grace) {
        super(
                plainUrl.startsWith("redlock") ? new RedLockBackend() : new RedisBackend(),
                config(plainUrl, lease, grace));
    }

    private static Map<String, ?> config(String plainUrl, Duration lease, Duration grace) {
        String[] url = plainUrl.split("/+", -1);
        return Map.ofEntries(
                Map.entry("scheme", url[0].replace(":", "")),
                Map.entry("endpoints", List.of(url[1].split(","))),
                Map.entry("path", url.length > 2 ? url[2] : ""),
                Map.entry("toString", plainUrl),
                Map.entry("namespace", "bare"),
                Map.entry("durationOption", grace),
                Map.entry("lease", lease),
                Map.entry("timeout", Duration.ofSeconds(10)));
    }
}
