package dev.holdfast.cli;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Checks the command line, and words its mistakes. */
final class Arguments {
    private static final char UNDECODED = 0xFFFD;
    private static final int MAX_ARGUMENT_CHARS = 16_384;

    /** Picocli may quote an argument without its start, such as {@code -D}, so a secret is known by how that ends. */
    private static final Pattern SECRET_ENDING = Pattern.compile("(?is)(//|jdbc:|password[=:]|:(?=.*@)).+");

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
        if (Stream.of(args).anyMatch(arg -> arg.contains("-----BEGIN"))) {
            return "An argument has a key or a certificate in it. Give the path of its file.";
        }
        String message = String.valueOf(mistake.getMessage());
        if (message.length() > MAX_ARGUMENT_CHARS) {
            return "An argument is too long. Those before the command to run can have at most " + MAX_ARGUMENT_CHARS
                    + " characters.";
        }
        // The longest goes first: with a shorter one taken out of it, it would no longer be found.
        List<MatchResult> secrets = Stream.of(args)
                .filter(arg -> arg.length() <= MAX_ARGUMENT_CHARS) // the message is too short to quote the others
                .flatMap(arg -> SECRET_ENDING.matcher(arg.strip()).results())
                .sorted(Comparator.comparingInt(match -> match.start() - match.end()))
                .toList();
        for (MatchResult secret : secrets) {
            String hidden = secret.group(1) + "...";
            message = message.replace(secret.group(), hidden).replace(Terminal.escape(secret.group()), hidden);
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
