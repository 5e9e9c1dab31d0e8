package dev.holdfast.chaos;

import dev.holdfast.tck.chaos.Chaos;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Exits with 0 if no promise was broken, 1 if one was or a deployment could not be run, and 2 for a bad option. */
public final class Main {
    private Main() {}

    /** See {@code --help}. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (List.of(arguments).contains("--help")) {
            System.out.print(Options.USAGE);
            return;
        }
        Options options;
        try {
            options = Options.parse(arguments);
        } catch (IllegalArgumentException e) {
            System.err.print(e.getMessage() + "\n" + Options.USAGE);
            System.exit(2);
            return;
        }
        // The observers meet every server fault too, and would fill the screen with it.
        Logger.getLogger("").setLevel(Level.OFF);
        System.exit(run(options, System.out) ? 0 : 1);
    }

    static boolean run(Options options, PrintStream out) throws IOException, InterruptedException {
        Files.createDirectories(options.out());
        out.println("Seed " + options.seed() + ". Histories go to " + options.out());
        ExecutorService pool = Executors.newFixedThreadPool(options.atOnce());
        Map<Setup, Future<Summary>> runs = new LinkedHashMap<>();
        options.setups().forEach(setup -> runs.put(setup, pool.submit(() -> run(setup, options, out))));
        pool.shutdown();
        List<Summary> summaries = new ArrayList<>();
        for (Map.Entry<Setup, Future<Summary>> run : runs.entrySet()) {
            try {
                summaries.add(run.getValue().get());
            } catch (ExecutionException e) {
                out.println(run.getKey() + " could not be run: " + e.getCause());
            }
        }
        out.println(Summary.tables(summaries));
        return summaries.size() == runs.size() && summaries.stream().allMatch(summary -> summary.violations() == 0);
    }

    private static Summary run(Setup setup, Options options, PrintStream out) throws IOException {
        long start = System.nanoTime();
        Chaos.Result result = setup.run(
                options.seed() * 100 + setup.name().hashCode(),
                options.length(),
                options.faultsEach(),
                options.serverFaults());
        result.history().write(options.out().resolve(setup + ".tsv"));
        Summary summary = Summary.of(setup, result);
        out.printf(
                "%s: %d faults and %d violations in %d s%n",
                setup,
                summary.faultCount(),
                summary.violations(),
                TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
        result.violations().stream()
                .limit(10)
                .forEach(found -> out.println(
                        "  " + setup + ", " + found.kind() + " at " + found.time() + ": " + found.evidence()));
        return summary;
    }
}
