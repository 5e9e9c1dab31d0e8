package dev.holdfast.chaos;

import dev.holdfast.spi.Name;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The command line. */
record Options(
        List<Setup> setups, List<String> serverFaults, long seed, Duration length, int faults, int atOnce, Path out) {
    static final String USAGE = """
            Usage: scripts/chaos [--no-build] [OPTION]...
              --long           at least 1,000 faults over the deployments
              --only A,B       these deployments, of %s
              --with A,B       in every round, one of these faults on servers, of %s
              --seed N         the schedule; by default a new one, which is printed
              --seconds N      the least time for each deployment (20)
              --faults N       the least number of faults in all (0)
              --at-once N      deployments that run at the same time (6)
              --out DIRECTORY  where the histories go (verification/lock-chaos/target/histories)
            """.formatted(List.of(Setup.values()), Servers.FAULTS);

    static Options parse(String... arguments) {
        Map<String, String> values = new HashMap<>();
        Deque<String> left = new ArrayDeque<>(List.of(arguments));
        while (!left.isEmpty()) {
            String option = left.pop();
            if (option.equals("--long")) {
                values.put("--faults", "1000");
            } else if (!Set.of("--only", "--with", "--seed", "--seconds", "--faults", "--at-once", "--out")
                    .contains(option)) {
                throw new IllegalArgumentException("There is no option " + Name.quote(option));
            } else if (left.isEmpty()) {
                throw new IllegalArgumentException(option + " needs a value");
            } else {
                values.put(option, left.pop());
            }
        }
        String only = values.get("--only");
        return new Options(
                only == null
                        ? List.of(Setup.values())
                        : Arrays.stream(only.split(",", -1))
                                .map(Setup::named)
                                .distinct()
                                .toList(),
                serverFaults(values.get("--with")),
                number(values, "--seed", 0, new Random().nextInt(1_000_000)),
                Duration.ofSeconds(number(values, "--seconds", 0, 20)),
                number(values, "--faults", 0, 0),
                number(values, "--at-once", 1, 6),
                Path.of(values.getOrDefault("--out", "histories")));
    }

    private static List<String> serverFaults(@Nullable String names) {
        List<String> faults = names == null ? Servers.FAULTS : List.of(names.split(",", -1));
        for (String fault : faults) {
            if (!Servers.FAULTS.contains(fault)) {
                throw new IllegalArgumentException(
                        "There is no fault " + Name.quote(fault) + " on servers. Choose from " + Servers.FAULTS);
            }
        }
        return faults;
    }

    private static int number(Map<String, String> values, String option, int least, int fallback) {
        String text = values.getOrDefault(option, Integer.toString(fallback));
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
            throw new IllegalArgumentException(
                    option + " needs a whole number from " + least + " to 999999999, not " + Name.quote(text));
        }
        return Integer.parseInt(text);
    }

    int faultsEach() {
        return (faults + setups.size() - 1) / setups.size();
    }
}
