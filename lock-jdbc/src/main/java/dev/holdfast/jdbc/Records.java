package dev.holdfast.jdbc;

import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The small values in {@code holdfast_record}. An expired one reads as absent until it is swept. */
final class Records {
    /** The databases' dates end; a longer life is stored as for ever. */
    private static final Duration LONGEST_LIFE = Duration.ofDays(365_000);

    private static final long FOR_EVER = -1;

    private final Database database;
    private final Keys keys;

    Records(Database database, Keys keys) {
        this.database = database;
        this.keys = keys;
    }

    @Nullable
    StoredRecord read(Name key) throws SQLException {
        List<StoredRecord> found = between(keys.of(key), keys.of(key));
        return found.isEmpty() ? null : found.get(0);
    }

    List<StoredRecord> all() throws SQLException {
        return between(keys.prefix(), keys.prefix() + Keys.END);
    }

    boolean compareAndSet(Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life)
            throws SQLException {
        if (expected == null && value == null) {
            return read(key) == null;
        }
        long lifeMs = life == null || life.compareTo(LONGEST_LIFE) > 0 ? FOR_EVER : life.toMillis() + 1;
        String entry = expected == null ? "create-record" : value == null ? "delete-record" : "replace-record";
        Map<String, ?> values = Map.of(
                "name", keys.of(key),
                "expected", Objects.requireNonNullElse(expected, ""),
                "content", Objects.requireNonNullElse(value, ""),
                "lifeMs", lifeMs);
        return database.run(entry, values).changed() > 0;
    }

    private List<StoredRecord> between(String low, String high) throws SQLException {
        return database.run("records", Map.of("low", low, "high", high)).rows().stream()
                .map(row -> new StoredRecord(
                        keys.name(row.text(0)),
                        row.text(1),
                        row.isNull(2) ? null : Duration.of(Math.max(1, row.number(2)), ChronoUnit.MICROS)))
                .toList();
    }
}
