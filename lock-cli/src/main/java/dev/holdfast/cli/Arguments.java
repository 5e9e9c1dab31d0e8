package dev.holdfast.cli;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Checks the command line, and words its mistakes. */
final class Arguments {
    private static final char UNDECODED = 0xFFFD;

    private Arguments() {}

    /**
     * In an ASCII locale, which is cron's, the JVM replaces each byte that it cannot decode. A name would then be
     * another lock than the one that applications take.
     */
    static void requireDecoded(String[] args) {
        if (!"UTF-8".equals(System.getProperty("sun.jnu.encoding"))
                && String.join("", args).indexOf(UNDECODED) >= 0) {
            throw new IllegalArgumentException("An argument has characters that this locale cannot read."
                    + " Use a UTF-8 locale, for example LC_ALL=C.UTF-8.");
        }
    }

    static Duration duration(String text) {
        try {
            return LockClient.parseDuration("the time", text);
        } catch (LockConfigException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }

    /** One line on a mistake. Picocli quotes the arguments that it rejects, so those that may hold a secret go. */
    static String explain(ParameterException mistake, String[] args) {
        String message = String.valueOf(mistake.getMessage());
        Pattern secret = Pattern.compile("(?is)(-[\\w.-]+=)?(.*(://|jdbc:).*)|(.*password=)(.+)");
        for (String arg : args) {
            var match = secret.matcher(arg);
            if (match.matches()) {
                message = message.replace(match.group(2) != null ? match.group(2) : match.group(5), "...");
            }
        }
        for (int i = 1; i < args.length; i++) {
            if (args[i - 1].matches("(?i)-[\\w.-]*password")) {
                message = message.replace("'" + args[i] + "'", "'...'");
            }
        }
        List<String> near =
                mistake instanceof UnmatchedArgumentException unmatched ? unmatched.getSuggestions() : List.of();
        return message
                + (message.endsWith(".") ? " " : ". ")
                + (near.isEmpty() ? "" : "Did you mean " + near.get(0) + "? ")
                + "See '" + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help'.";
    }
}
