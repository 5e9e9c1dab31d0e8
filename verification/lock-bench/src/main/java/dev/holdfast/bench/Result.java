package dev.holdfast.bench;

import static java.util.stream.Collectors.joining;

import dev.holdfast.bench.Contender.Role;
import java.util.List;
import java.util.stream.Stream;

/**
 * The figures of one contender under one load. Rates are cycles per second, and waits are nanoseconds.
 *
 * @param cycles of each client
 * @param requests to the store, per cycle
 * @param failure empty, or why there are no figures
 */
record Result(
        String load,
        String contender,
        Role role,
        double median,
        double slowest,
        double fastest,
        long p50,
        long p99,
        long worst,
        List<Long> cycles,
        double requests,
        String failure) {

    boolean failed() {
        return !failure.isEmpty();
    }

    /** Returns one line of tab-separated values. */
    String line() {
        String each = cycles.stream().map(String::valueOf).collect(joining(" "));
        return Stream.of(load, contender, role, median, slowest, fastest, p50, p99, worst, each, requests, failure)
                .map(String::valueOf)
                .collect(joining("\t"));
    }

    static Result parse(String line) {
        String[] values = line.split("\t", -1);
        return new Result(
                values[0],
                values[1],
                Role.valueOf(values[2]),
                Double.parseDouble(values[3]),
                Double.parseDouble(values[4]),
                Double.parseDouble(values[5]),
                Long.parseLong(values[6]),
                Long.parseLong(values[7]),
                Long.parseLong(values[8]),
                Stream.of(values[9].split(" "))
                        .filter(n -> !n.isEmpty())
                        .map(Long::valueOf)
                        .toList(),
                Double.parseDouble(values[10]),
                values[11]);
    }
}
