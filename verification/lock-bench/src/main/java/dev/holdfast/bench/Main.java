package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What {@code ./scripts/bench} runs. The report goes to standard output, and progress to standard error. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        int status = 1;
        try {
            status = run(List.of(arguments), new PrintStream(System.out, true, UTF_8));
        } catch (Exception | LinkageError e) {
            System.getLogger("bench").log(System.Logger.Level.ERROR, "The benchmark could not run", e);
        }
        // Some peers leave threads behind that would keep the JVM alive.
        System.exit(status);
    }

    static int run(List<String> arguments, PrintStream output) throws Exception {
        if (arguments.contains("--help")) {
            try (InputStream usage = Objects.requireNonNull(Main.class.getResourceAsStream("usage.txt"))) {
                usage.transferTo(output);
            }
            return 0;
        }
        Options options;
        try {
            options = new Options(arguments);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + ". See --help.");
            return 2;
        }
        Files.createDirectories(options.out);
        boolean passed = true;
        if (options.suite.forksForEachStore() && !options.reportOnly) {
            for (Store store : options.stores) {
                Files.deleteIfExists(figures(options, store));
                passed &= options.stores.size() == 1 ? measure(options, store) : fork(arguments, store);
            }
        }
        String tables = switch (options.suite) {
            case MICRO -> Micro.measure(options);
            case ANNOTATED -> Annotated.measure(options);
            case COMMAND -> Command.measure(options);
            default -> report(options);
        };
        String report = tables + "\n" + machine();
        output.print(report);
        System.err.println("Wrote " + Files.writeString(options.file(".md"), report));
        return passed ? 0 : 1;
    }

    /** Returns whether Holdfast passed every check. */
    private static boolean measure(Options options, Store store) throws Exception {
        try (Arena arena = new Arena(store, options.delay)) {
            if (options.suite == Suite.SCALE) {
                Scale scale = new Scale(arena, options);
                Files.writeString(figures(options, store), scale.measure().toString());
                return scale.passed();
            }
            List<Result> results = arena.compare(options);
            Files.write(
                    figures(options, store), results.stream().map(Result::line).toList());
            return results.stream().noneMatch(result -> result.role() != Contender.Role.PEER && result.failed());
        }
    }

    /** Measures in a new JVM, so that what the compiler learnt from one store does not slow the next. */
    private static boolean fork(List<String> arguments, Store store) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        command.addAll(arguments);
        command.addAll(List.of("--store", Options.word(store)));
        ProcessBuilder child = new ProcessBuilder(command).inheritIO().redirectOutput(ProcessBuilder.Redirect.DISCARD);
        return child.start().waitFor() == 0;
    }

    private static String report(Options options) throws IOException {
        StringBuilder text = new StringBuilder();
        Map<String, List<Result>> results = new LinkedHashMap<>();
        for (Store store : options.stores) {
            Path file = figures(options, store);
            if (!Files.exists(file)) {
                text.append("No results for " + store.title + ".\n\n");
            } else if (options.suite == Suite.SCALE) {
                text.append("### " + store.title + "\n\n" + Files.readString(file) + "\n");
            } else {
                results.put(
                        store.title,
                        Files.readAllLines(file).stream().map(Result::parse).toList());
            }
        }
        if (!results.isEmpty()) {
            Report report = new Report(results);
            Files.writeString(options.file(".svg"), Chart.draw(report));
            text.append(report.markdown());
        }
        return text.toString();
    }

    private static Path figures(Options options, Store store) {
        return options.file("-" + Options.word(store) + ".txt");
    }

    private static String machine() {
        return "%s on %s, %s cores shared by clients and servers, JDK %s.%n"
                .formatted(
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("java.version"));
    }
}
