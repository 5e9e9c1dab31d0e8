package dev.holdfast.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.ChildJvm;
import dev.holdfast.tck.chaos.History;
import dev.holdfast.tck.chaos.Workload;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What runs in an {@link Application}'s JVM. It may use only the API that the last release has too. */
final class ApplicationMain {
    static final String ANSWER = "answer: ";
    static final String FAILURE = "failure: ";

    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final LockClient.Builder builder = LockClient.builder();
    private final Map<String, CompletableFuture<Hold>> holds = new HashMap<>();
    private final History history = new History();
    private LockClient client;
    private Workload workload;

    private ApplicationMain() {}

    public static void main(String[] arguments) throws IOException {
        PrintStream out = System.out;
        System.setOut(System.err);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        ApplicationMain application = new ApplicationMain();
        ChildJvm.readKeys(in).forEach(application.builder::set);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            try {
                out.println(ANSWER + application.obey(line.split("\t", -1)));
            } catch (Exception e) {
                e.printStackTrace();
                out.println(FAILURE + e.toString().replace('\n', ' '));
            }
        }
        Runtime.getRuntime().halt(0);
    }

    /** A command is a verb, and then usually a lock's name and an argument. */
    private Object obey(String[] words) throws Exception {
        String name = words.length > 1 ? words[1] : "";
        switch (words[0]) {
            case "source" -> {
                return Path.of(LockClient.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI());
            }
            case "try" -> {
                Optional<Hold> hold = lock(name, words[2]).tryAcquire();
                hold.ifPresent(Hold::close);
                return hold.isPresent();
            }
            case "token" -> {
                return holds.get(name).get().token();
            }
            case "valid" -> {
                return holds.get(name).get().isValid();
            }
            case "waiters" -> {
                return client.inspect(name).orElseThrow().waiters().size();
            }
            case "run" -> {
                return client.runOnce(name, Duration.parse(words[2])).run(Hold::ensureValid);
            }
            case "connect" -> client = builder.build();
            case "disconnect" -> client.close();
            case "queue" -> holds.put(name, lock(name, words[2]).acquireAsync(PATIENCE));
            case "release" -> holds.remove(name).get().close();
            case "work" -> workload = Workload.start(client, name, name.hashCode(), history::add);
            case "granted" -> {
                return history.grantedSince(name, Long.parseLong(words[2]));
            }
            case "rest" -> {
                workload.close();
                history.write(Path.of(name));
            }
            default -> throw new IllegalArgumentException("There is no command " + words[0]);
        }
        return "done";
    }

    private DistributedLock lock(String name, String kind) {
        return switch (kind) {
            case "exclusive" -> client.lock(name);
            case "shared" -> client.readWriteLock(name).read();
            default -> throw new IllegalArgumentException("There is no kind of lock " + kind);
        };
    }
}
