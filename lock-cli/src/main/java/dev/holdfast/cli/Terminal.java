package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.Name;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Results go to standard output and everything else to standard error, with no control character in either. */
final class Terminal {
    static final PrintWriter OUT = new PrintWriter(new FileOutputStream(FileDescriptor.out), false, UTF_8);
    static final PrintWriter ERR = new PrintWriter(new FileOutputStream(FileDescriptor.err), true, UTF_8);

    private static String lastNote = "";

    private Terminal() {}

    /** Prints a line of the result. */
    static void print(String line) {
        OUT.println(escape(line));
        OUT.flush();
    }

    /** Prints an error, a warning or progress, but not twice in a row: a lost hold is both logged and thrown. */
    static synchronized void note(String line) {
        if (!line.equals(lastNote)) {
            ERR.println("holdfast: " + escape(line));
        }
        lastNote = line;
    }

    static String escape(String text) {
        String quoted = Name.quote(text);
        return quoted.substring(1, quoted.length() - 1);
    }

    /** A user's text as one word: in quotes if it has a space or an escaped character, and a dash if it is empty. */
    static String word(String text) {
        if (text.isEmpty()) {
            return "-";
        }
        String quoted = Name.quote(text);
        boolean plain = quoted.length() == text.length() + 2
                && !text.equals("-")
                && !text.startsWith("'")
                && text.chars().noneMatch(Character::isSpaceChar);
        return plain ? text : quoted;
    }

    /** A duration in its two largest units, such as {@code 9.5s} or {@code 2h05m}; a dash if it is unknown. */
    static String brief(@Nullable Duration time) {
        if (time == null) {
            return "-";
        } else if (time.toMinutes() < 1) {
            long tenths = Math.max(0, time.toMillis() / 100);
            return tenths / 10 + "." + tenths % 10 + "s";
        } else if (time.toHours() < 1) {
            return String.format(Locale.ROOT, "%dm%02ds", time.toMinutes(), time.toSecondsPart());
        } else if (time.toDays() < 1) {
            return String.format(Locale.ROOT, "%dh%02dm", time.toHours(), time.toMinutesPart());
        }
        return String.format(Locale.ROOT, "%dd%02dh", time.toDays(), time.toHoursPart());
    }

    /** A number with its noun, such as {@code 1 lock} or {@code 2 locks}. */
    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
