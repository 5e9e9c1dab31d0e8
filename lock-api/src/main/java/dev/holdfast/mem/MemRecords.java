package dev.holdfast.mem;

import static java.util.Objects.requireNonNull;

import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The records of a {@link MemSpace}. */
final class MemRecords {
    private record Entry(String value, @Nullable Long expiresAt) {
        boolean isLive(long now) {
            return expiresAt == null || now - expiresAt < 0;
        }
    }

    private final Map<Name, Entry> entries = new HashMap<>();

    synchronized @Nullable StoredRecord read(Name key, long now) {
        Entry entry = entries.get(key);
        if (entry == null || !entry.isLive(now)) {
            return null;
        }
        Long expiresAt = entry.expiresAt();
        return new StoredRecord(key, entry.value(), expiresAt == null ? null : Duration.ofNanos(expiresAt - now));
    }

    synchronized List<StoredRecord> all(long now) {
        sweep(now);
        return entries.keySet().stream()
                .map(key -> requireNonNull(read(key, now)))
                .toList();
    }

    synchronized boolean compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life, long now) {
        StoredRecord found = read(key, now);
        if (!Objects.equals(found == null ? null : found.value(), expected)) {
            return false;
        }
        if (value == null) {
            entries.remove(key);
        } else {
            entries.put(key, new Entry(value, life == null ? null : Long.valueOf(now + life.toNanos())));
        }
        return true;
    }

    synchronized void sweep(long now) {
        entries.values().removeIf(entry -> !entry.isLive(now));
    }
}
