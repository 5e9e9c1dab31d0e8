package dev.holdfast.chaos;

import dev.holdfast.tck.chaos.Chaos;
import dev.holdfast.tck.chaos.Checker;
import dev.holdfast.tck.chaos.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The counts of one deployment's run. */
record Summary(
        Setup setup, Duration lease, Map<String, Long> faults, long grants, int violations, List<Duration> takeovers) {
    static Summary of(Setup setup, Chaos.Result result) {
        List<Event> events = result.history().events();
        return new Summary(
                setup,
                result.lease(),
                events.stream()
                        .filter(event -> event.type() == Event.Type.FAULT)
                        .collect(Collectors.groupingBy(Event::name, Collectors.counting())),
                events.stream()
                        .filter(event -> event.type() == Event.Type.GRANTED)
                        .count(),
                result.violations().size(),
                Checker.takeovers(result.history()).stream().sorted().toList());
    }

    long faultCount() {
        return faults.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Two Markdown tables: by deployment, and by fault. */
    static String tables(List<Summary> all) {
        List<String> lines = new ArrayList<>(List.of(""));
        head(
                lines,
                List.of(
                        "Deployment",
                        "Faults",
                        "Grants",
                        "Violations",
                        "Lease (ms)",
                        "Takeovers",
                        "Median (ms)",
                        "Longest (ms)"));
        for (Summary one : all) {
            int timed = one.takeovers.size();
            lines.add(row(Stream.of(
                    one.setup,
                    one.faultCount(),
                    one.grants,
                    one.violations,
                    one.lease.toMillis(),
                    timed,
                    timed == 0 ? "" : one.takeovers.get(timed / 2).toMillis(),
                    timed == 0 ? "" : one.takeovers.get(timed - 1).toMillis())));
        }
        lines.add("");
        head(
                lines,
                Stream.concat(Stream.of("Fault", "All"), all.stream().map(one -> one.setup.toString()))
                        .toList());
        all.stream()
                .flatMap(one -> one.faults.keySet().stream())
                .distinct()
                .sorted()
                .forEach(fault -> {
                    List<Long> counts = all.stream()
                            .map(one -> one.faults.getOrDefault(fault, 0L))
                            .toList();
                    lines.add(row(Stream.concat(
                            Stream.of(
                                    fault,
                                    counts.stream().mapToLong(Long::longValue).sum()),
                            counts.stream())));
                });
        lines.add("");
        lines.add(all.stream().mapToLong(Summary::faultCount).sum() + " faults, "
                + all.stream().mapToInt(Summary::violations).sum() + " violations");
        return String.join("\n", lines);
    }

    private static void head(List<String> lines, List<String> titles) {
        lines.add(row(titles.stream()));
        lines.add("|---".repeat(titles.size()) + "|");
    }

    private static String row(Stream<?> cells) {
        return cells.map(String::valueOf).collect(Collectors.joining(" | ", "| ", " |"));
    }
}
