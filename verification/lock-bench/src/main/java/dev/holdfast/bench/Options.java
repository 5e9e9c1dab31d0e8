package dev.holdfast.bench;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The command line, as {@code usage.txt} describes it. A mistake is an {@link IllegalArgumentException}. */
final class Options {
    Suite suite = Suite.CORE;
    List<Store> stores = List.of(Store.REDIS, Store.ZOOKEEPER, Store.ETCD, Store.MARIADB, Store.POSTGRES);
    Duration length = Duration.ofSeconds(1);
    int repeats = 3;
    Duration warmUp = Duration.ofSeconds(5);
    Duration delay = Duration.ZERO;
    double size = 1;
    Duration lease = Duration.ofSeconds(10);
    Path out = Path.of("results");
    boolean reportOnly;
    private List<String> loads = List.of();
    private List<String> contenders = List.of("");

    Options(List<String> arguments) {
        Deque<String> rest = new ArrayDeque<>(arguments);
        while (!rest.isEmpty()) {
            String argument = rest.remove();
            if (!argument.startsWith("-")) {
                suite = choose("suite", argument, List.of(Suite.values()));
            } else if (argument.equals("--report")) {
                reportOnly = true;
            } else {
                set(argument, rest.isEmpty() ? "" : rest.remove());
            }
        }
        if (suite == Suite.SCALE) {
            checks();
        } else {
            loads();
        }
        if (!delay.isZero() && !stores.stream().allMatch(Store::isOneServer)) {
            throw new IllegalArgumentException("--delay works only on a store with one server");
        }
    }

    private void set(String option, String value) {
        List<String> words = List.of(value.toLowerCase(Locale.ROOT).split(","));
        switch (option) {
            case "--store" ->
                stores = words.stream()
                        .map(w -> choose("store", w, List.of(Store.values())))
                        .toList();
            case "--load" -> loads = words;
            case "--contender" -> contenders = words;
            case "--seconds" -> length = seconds(number(option, value, 0.01, 300));
            case "--repeats" -> repeats = (int) number(option, value, 1, 1000);
            case "--warm-up" -> warmUp = seconds(number(option, value, 0, 300));
            case "--delay" -> delay = seconds(number(option, value, 0, 1000) / 1000);
            case "--size" -> size = number(option, value, 0.1, 1000) / 100;
            case "--lease" -> lease = seconds(number(option, value, 2, 60));
            case "--out" -> out = Path.of(value);
            default -> throw new IllegalArgumentException("Unknown option " + option);
        }
    }

    List<Load> loads() {
        List<Load> all =
                Stream.of(Load.values()).filter(load -> load.suite == suite).toList();
        return loads.isEmpty() ? all : chosen(all);
    }

    List<Scale.Check> checks() {
        List<Scale.Check> all = List.of(Scale.Check.values());
        return loads.isEmpty() ? all : chosen(all);
    }

    boolean wants(Contender contender) {
        return contenders.stream().anyMatch(contender.name().toLowerCase(Locale.ROOT)::contains);
    }

    /** Returns the file for this suite and delay that has this ending. */
    Path file(String ending) {
        return out.resolve(
                word(suite) + (delay.isZero() ? "" : "-" + Table.number(delay.toNanos() / 1e6) + "ms") + ending);
    }

    /** Returns a constant as the command line and the reports spell it. */
    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private <T extends Enum<T>> List<T> chosen(List<T> all) {
        return loads.stream()
                .map(load -> choose(word(suite) + " load", load, all))
                .toList();
    }

    private static <T extends Enum<T>> T choose(String what, String word, List<T> choices) {
        return choices.stream()
                .filter(choice -> word(choice).equals(word))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("Unknown " + what + " '" + word + "'. Choose from: "
                        + choices.stream().map(Options::word).collect(joining(", "))));
    }

    private static double number(String option, String value, double least, double most) {
        double number = value.matches("\\d+(\\.\\d+)?") ? Double.parseDouble(value) : -1;
        if (number < least || number > most) {
            throw new IllegalArgumentException(
                    option + " needs a number from " + Table.number(least) + " to " + Table.number(most));
        }
        return number;
    }

    private static Duration seconds(double seconds) {
        return Duration.ofNanos(Math.round(seconds * 1e9));
    }
}
