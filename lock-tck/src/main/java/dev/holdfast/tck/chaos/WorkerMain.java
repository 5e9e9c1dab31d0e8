package dev.holdfast.tck.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockClient;
import dev.holdfast.tck.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Map;
import java.util.Objects;

/** What runs in a {@link Worker}'s JVM. Events go to standard output at once, so a kill loses none. */
final class WorkerMain {
    static final String NAME = "worker.name";
    static final String SEED = "worker.seed";

    private WorkerMain() {}

    public static void main(String[] args) throws IOException {
        PrintStream out = System.out;
        System.setOut(System.err);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Map<String, String> keys = ChildJvm.readKeys(in);
        String name = Objects.requireNonNull(keys.remove(NAME));
        long seed = Long.parseLong(keys.remove(SEED));
        try (LockClient client = Worker.connect(keys)) {
            Workload load = Workload.start(client, name, seed, event -> out.print(event + "\n"));
            if (in.readLine() == null) {
                Runtime.getRuntime().halt(1);
            }
            load.close();
            in.readLine();
        }
        Runtime.getRuntime().halt(0);
    }
}
