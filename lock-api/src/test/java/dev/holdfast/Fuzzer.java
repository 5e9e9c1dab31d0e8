package dev.holdfast;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.holdfast.spi.Name;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/**
 * Feeds a parser seeded mutations of good inputs. It may only read each or refuse it with its documented exception, soon,
 * and without showing a secret. {@code -Dfuzz.rounds=N} sets the inputs per parser, and {@code -Dfuzz.seed=N} varies them.
 */
public final class Fuzzer {
    /** Becomes {@code password=} and a secret after the mutations, which would otherwise take away what marks it. */
    public static final String PASSWORD = "\ue000";

    /** Likewise becomes {@code ://me:}, a secret and {@code @}. */
    public static final String LOGIN = "\ue001";

    private static final String SECRET = "hunter2";
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 5_000);
    private static final int BATCH = 100;
    private static final Duration HANG = Duration.ofSeconds(30);
    private static final List<String> PIECES = List.of(
            ("& = ? @ : / // , ; . * % %2 %00 %ff + - ~ [ ] \\ \\u ' \" # \n \r \t \0 \033 é \ud83d 😀 0 -1 1e9 65536"
                            + " 9223372036854775807 99999999999999999999 P99999999999999D")
                    .split(" ", -1));

    private final Random random = new Random(Long.getLong("fuzz.seed", 8));
    private final List<String> seeds;
    private int refused;

    private Fuzzer(List<String> seeds) {
        this.seeds = seeds;
    }

    /** Fuzzes a parser, which returns all that the product would show of what it read. */
    public static void fuzz(
            String parser, Class<? extends RuntimeException> refusal, Function<String, ?> parse, String... seeds) {
        Fuzzer fuzzer = new Fuzzer(List.of(seeds));
        for (String seed : seeds) {
            fuzzer.feed(expand(seed), refusal, parse);
        }
        assertThat(fuzzer.refused).as("good inputs refused").isZero();
        AtomicReference<String> input = new AtomicReference<>();
        for (int done = 0; done < ROUNDS; done += BATCH) {
            assertTimeoutPreemptively(
                    HANG,
                    () -> {
                        for (int i = 0; i < BATCH; i++) {
                            input.set(expand(fuzzer.next()));
                            fuzzer.feed(input.get(), refusal, parse);
                        }
                    },
                    () -> "Hung on " + Name.quote(input.get()));
        }
        System.out.printf("fuzzed %s: %d inputs, %d refused%n", parser, ROUNDS, fuzzer.refused);
    }

    private static String expand(String input) {
        return input.replace(PASSWORD, "password=" + SECRET).replace(LOGIN, "://me:" + SECRET + "@");
    }

    private void feed(String input, Class<? extends RuntimeException> refusal, Function<String, ?> parse) {
        StringBuilder shown = new StringBuilder();
        try {
            shown.append(parse.apply(input));
        } catch (RuntimeException | AssertionError e) {
            if (!refusal.isInstance(e)) {
                throw new AssertionError(e + " on " + Name.quote(input), e);
            }
            refused++;
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                shown.append(cause);
            }
        }
        if (shown.indexOf(SECRET) >= 0 || shown.chars().anyMatch(Character::isISOControl)) {
            throw new AssertionError(Name.quote(input) + " is shown as " + Name.quote(shown.toString()));
        }
    }

    private String next() {
        StringBuilder text = new StringBuilder(any(seeds));
        for (int left = 1 + random.nextInt(4); left > 0; left--) {
            int from = random.nextInt(text.length() + 1);
            int to = Math.min(text.length(), from + random.nextInt(random.nextBoolean() ? 2 : 12));
            String part = text.substring(from, to);
            text.replace(
                    from,
                    to,
                    switch (random.nextInt(6)) {
                        case 0 -> "";
                        case 1 -> String.valueOf((char) random.nextInt(0x100));
                        case 2 -> part.repeat(random.nextInt(50) == 0 ? 400 : 2);
                        case 3 -> slice(any(seeds));
                        default -> any(PIECES);
                    });
        }
        return text.toString();
    }

    private String slice(String text) {
        int from = random.nextInt(text.length() + 1);
        return text.substring(from, from + random.nextInt(text.length() - from + 1));
    }

    private String any(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
