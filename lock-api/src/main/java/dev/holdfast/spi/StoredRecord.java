package dev.holdfast.spi;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A small value that outlives its writer.
 *
 * @param key its key
 * @param value its value
 * @param lifeLeft how long it still lasts, rounded up; null for ever
 */
public record StoredRecord(Name key, String value, @Nullable Duration lifeLeft) {}
