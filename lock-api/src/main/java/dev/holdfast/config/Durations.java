package dev.holdfast.config;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads durations as people write them. */
public final class Durations {
    private static final Pattern SHORT = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|s|m|h|d)?");

    /** So that any duration can be counted in nanoseconds. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Durations() {}

    /** Reads {@code 10s}, {@code 1.5m}, {@code 500ms}, {@code PT10S} or {@code 0}, the value of {@code key}. */
    public static Duration parse(String key, String text) {
        Limits.check(key, text, Limits.DURATION_CHARS);
        Duration duration = read(key, text);
        if (duration.compareTo(LONGEST) > 0) {
            throw new LockConfigException(key + " is " + text + ", but can be at most " + LONGEST.toDays() + "d.");
        }
        return duration;
    }

    private static Duration read(String key, String text) {
        if (text.equals("0")) {
            return Duration.ZERO;
        }
        Matcher parts = SHORT.matcher(text.toLowerCase(Locale.ROOT));
        if (parts.matches()) {
            if (parts.group(2) == null) {
                throw new LockConfigException(
                        key + " is " + text + ", which has no unit. Write " + text + "s or " + text + "ms.");
            }
            ChronoUnit unit = switch (parts.group(2)) {
                case "ms" -> ChronoUnit.MILLIS;
                case "s" -> ChronoUnit.SECONDS;
                case "m" -> ChronoUnit.MINUTES;
                case "h" -> ChronoUnit.HOURS;
                default -> ChronoUnit.DAYS;
            };
            return Duration.ofMillis(Math.round(
                    Double.parseDouble(parts.group(1)) * unit.getDuration().toMillis()));
        }
        try {
            Duration duration = Duration.parse(text);
            if (duration.isNegative()) {
                throw new LockConfigException(key + " is " + text + ", but it cannot be negative.");
            }
            return duration;
        } catch (DateTimeParseException e) {
            throw new LockConfigException(
                    key + " is " + Name.quote(text) + ", which is not a duration. Write it as 10s, 500ms or PT10S.");
        }
    }

    /** Writes a duration for a message. */
    public static String show(Duration duration) {
        long millis = duration.toMillis();
        return millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
    }
}
