package dev.holdfast.bench;

import dev.holdfast.testbed.Deployment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The wall time of the {@code holdfast} command, from its launcher's start to its exit. */
final class Command {
    private static final List<String> LINES = List.of("run x -- true", "inspect x", "list");

    private Command() {}

    static String measure(Options options) throws IOException, InterruptedException {
        Table table = new Table(Stream.concat(Stream.of("Store"), LINES.stream().map(line -> "`holdfast " + line + "`"))
                .toList());
        for (Store store : options.stores) {
            try (Deployment servers = store.start()) {
                List<String> row = new ArrayList<>(List.of(store.title));
                for (String line : LINES) {
                    row.add(Table.time(median(line, servers.url(), options.repeats)));
                }
                table.row(row);
            }
        }
        return table.toString();
    }

    /** The first run may build the jar and set the store up, so it is not counted. */
    private static double median(String line, String url, int repeats) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(List.of(System.getProperty("bench.launcher")));
        words.addAll(List.of(line.split(" ")));
        ProcessBuilder command = new ProcessBuilder(words).inheritIO().redirectOutput(ProcessBuilder.Redirect.DISCARD);
        command.environment().put("HOLDFAST_URL", url);
        List<Long> nanos = new ArrayList<>();
        for (int i = 0; i <= repeats; i++) {
            long start = System.nanoTime();
            int status = command.start().waitFor();
            if (status != 0) {
                throw new IOException("holdfast " + line + " ended with status " + status);
            }
            nanos.add(System.nanoTime() - start);
        }
        return nanos.stream().skip(1).sorted().toList().get(repeats / 2);
    }
}
