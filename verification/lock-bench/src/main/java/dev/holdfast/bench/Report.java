package dev.holdfast.bench;

import static dev.holdfast.bench.Table.number;
import static dev.holdfast.bench.Table.time;
import static java.util.stream.Collectors.joining;

import dev.holdfast.bench.Contender.Role;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Results by store, as Markdown. */
record Report(Map<String, List<Result>> stores) {
    List<String> loads() {
        return stores.values().stream()
                .flatMap(List::stream)
                .map(Result::load)
                .distinct()
                .toList();
    }

    String markdown() {
        StringBuilder text = new StringBuilder("Holdfast's cycles per second, and its ratio to the fastest peer:\n\n");
        text.append(summary());
        stores.forEach(
                (store, results) -> text.append("\n### " + store + "\n\n").append(details(results)));
        return text.toString();
    }

    static List<Result> under(String load, List<Result> results) {
        return results.stream().filter(result -> result.load().equals(load)).toList();
    }

    private Table summary() {
        Table table =
                new Table(Stream.concat(Stream.of("Store"), loads().stream()).toList());
        stores.forEach((store, results) ->
                table.row(Stream.concat(Stream.of(store), loads().stream().map(load -> verdict(under(load, results))))
                        .toList()));
        return table;
    }

    private static String verdict(List<Result> rivals) {
        Optional<Result> ours =
                rivals.stream().filter(result -> result.role() == Role.HOLDFAST).findFirst();
        if (ours.isEmpty() || ours.get().failed()) {
            return ours.isEmpty() ? "" : "failed";
        }
        double rate = ours.get().median();
        List<String> parts = new ArrayList<>(List.of(number(rate)));
        rates(rivals, Role.PEER)
                .max(Comparator.naturalOrder())
                .ifPresent(peer -> parts.add("**" + number(rate / peer) + "×**"));
        rates(rivals, Role.FLOOR)
                .findFirst()
                .ifPresent(floor -> parts.add(Math.round(100 * rate / floor) + "% of the floor"));
        rates(rivals, Role.UNBRIDGED)
                .min(Comparator.naturalOrder())
                .ifPresent(slower -> parts.add(Math.round(100 * rate / slower) + "% of the slower store"));
        rivals.stream().filter(Result::failed).forEach(peer -> parts.add(peer.contender() + " failed"));
        return String.join(", ", parts);
    }

    private static Stream<Double> rates(List<Result> results, Role role) {
        return results.stream()
                .filter(result -> result.role() == role && result.median() > 0)
                .map(Result::median);
    }

    private static Table details(List<Result> results) {
        Table table = new Table(List.of(
                "Load", "Lock", "Cycles/s", "Range", "Wait p50", "p99", "Worst", "Shares, %", "Requests/cycle"));
        for (Result result : results) {
            table.row(
                    result.failed()
                            ? List.of(result.load(), result.contender(), "failed: " + result.failure())
                            : List.of(
                                    result.load(),
                                    result.contender(),
                                    number(result.median()),
                                    number(result.slowest()) + "–" + number(result.fastest()),
                                    time((double) result.p50()),
                                    time((double) result.p99()),
                                    time((double) result.worst()),
                                    shares(result.cycles()),
                                    number(result.requests())));
        }
        return table;
    }

    private static String shares(List<Long> cycles) {
        double all = cycles.stream().mapToLong(Long::longValue).sum();
        return cycles.size() == 1
                ? ""
                : cycles.stream()
                        .map(own -> String.valueOf(Math.round(100 * own / all)))
                        .collect(joining("/"));
    }
}
