package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import picocli.CommandLine.ParameterException;

/** Parses seeded slips of good command lines, and runs none. {@code -Dfuzz.rounds} and {@code -Dfuzz.seed} vary them. */
class ArgumentsFuzzTest {
    /** A command line takes as long to parse as many URLs. */
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 5_000) / 20;

    private static final List<String> LINES = List.of(
            "run job --wait 5m --kill-after PT1S --url a://me:hunter2@h -- true x",
            "list a: --json -Dholdfast.password=hunter2 -Dholdfast.lease=5s",
            "watch --interval 200ms --url=jdbc:a://h/db?password=hunter2",
            "release job --token 7 -D holdfast.key-password=hunter2 --namespace shop",
            "migrate cutover --dry-run --use default -Dholdfast.migrate-to=a://h?password=hunter2",
            "raise-tokens --above 9000000 --verbose",
            "demo --migrate-to a://:hunter2@h");
    private static final List<String> PIECES =
            List.of("", "-", "--", "=", "@", "'", "\"", "%s", "${x}", "\n", "\033", "é", "99999999999999999999", "-D");

    private final Random random = new Random(Long.getLong("fuzz.seed", 8));

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aCommandLineIsReadOrRefusedAndNoSecretShows() {
        int refused = 0;
        for (String line : LINES) {
            new Main().parse(line.split(" ", -1));
        }
        for (int i = 0; i < ROUNDS; i++) {
            String[] args = slip().toArray(String[]::new);
            String shown = refusal(args);
            refused += shown.isEmpty() ? 0 : 1;
            assertThat(shown).as(String.join(" | ", args)).doesNotContain("hunter2");
        }
        System.out.printf("fuzzed command lines: %d inputs, %d refused%n", ROUNDS, refused);
    }

    @Test
    void aSecretIsHiddenHoweverItsArgumentIsQuoted() {
        assertThat(refusal(new String[] {"doctor", "-Dholdfast.tls-key=-----BEGIN", "PRIVATE", "KEY-----", "hunter2"}))
                .contains("path of its file")
                .doesNotContain("hunter2");
        assertThat(refusal(new String[] {"list", "-Da://:hunter2@h"}))
                .contains("KEY=VALUE")
                .doesNotContain("hunter2");
        assertThat(refusal(new String[] {"list", "a://h", "a://h?password=hunter2"}))
                .startsWith("Unmatched argument")
                .doesNotContain("hunter2");
    }

    private static String refusal(String[] args) {
        try {
            Main main = new Main();
            main.parse(args);
            main.settings.overrides().forEach(LockClient.builder()::set);
            return "";
        } catch (ParameterException e) {
            return Arguments.explain(e, args);
        } catch (LockConfigException e) {
            return e.getMessage();
        }
    }

    private List<String> slip() {
        List<String> words = words();
        for (int left = 1 + random.nextInt(3); left > 0 && words.size() > 1; left--) {
            int at = random.nextInt(words.size());
            String word = words.get(at);
            switch (random.nextInt(6)) {
                case 0 -> words.remove(at);
                case 1 -> Collections.swap(words, at, random.nextInt(words.size()));
                case 2 -> words.add(at, any(words()));
                case 3 -> words.set(at, any(words) + word);
                case 4 -> words.set(at, word.substring(Math.min(word.length(), 1)));
                default -> words.set(at, random.nextBoolean() ? any(PIECES) + word : word + any(PIECES));
            }
        }
        return words;
    }

    private List<String> words() {
        return new ArrayList<>(List.of(any(LINES).split(" ", -1)));
    }

    private String any(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
