package dev.holdfast.tck;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** What runs in a {@link Peer}. A command is a verb, a lock's name and arguments, separated by tabs. */
final class Agent {
    final LockClient client;

    private final Map<String, Hold> holds = new ConcurrentHashMap<>();

    Agent(LockClient client) {
        this.client = client;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the parent.
    public static void main(String[] args) throws IOException {
        PrintStream replies = System.out;
        System.setOut(System.err);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        LockClient.Builder builder = LockClient.builder();
        ChildJvm.readKeys(in).forEach(builder::set);
        Agent agent = new Agent(builder.build());
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] parts = line.split("\t", 2);
            Time.spawn(() -> agent.obey(parts[1]))
                    .handle((answer, failure) -> failure == null ? "ok\t" + answer : "failed\t" + failure)
                    .thenAccept(reply -> replies.println(parts[0] + "\t" + reply.replace('\n', ' ')));
        }
        Runtime.getRuntime().halt(0);
    }

    String obey(String command) throws Exception {
        String[] words = command.split("\t", -1);
        String name = words.length > 1 ? words[1] : "";
        Object answer = switch (words[0]) {
            case "clock" -> System.currentTimeMillis();
            case "lock" -> take(name, client.lock(name));
            case "fair" -> take(name, client.fairLock(name));
            case "read" -> take(name, client.readWriteLock(name).read());
            case "permit" -> take(name, client.semaphore(name, Integer.parseInt(words[2])));
            case "all" -> take(name, client.lockAll(List.of(words).subList(1, words.length)));
            case "pass" -> keep(name, passAround(client.lock(name), Integer.parseInt(words[2])));
            case "start" ->
                keep(
                        name,
                        client.runOnce(name, Duration.parse(words[2]))
                                .tryStart()
                                .orElseThrow());
            case "lead" ->
                keep(name, client.elect(name, "peer", new Terms()).nextTerm().get());
            case "free" -> Trial.isFree(client.lock(name));
            case "wait" ->
                client.lock(name)
                        .tryAcquireAsync(Duration.parse(words[2]))
                        .get()
                        .isPresent();
            case "valid" -> hold(name).isValid();
            case "close" -> close(hold(name));
            case "count" -> count(name, Path.of(words[2]), Integer.parseInt(words[3]));
            case "miss" -> miss(name, Path.of(words[2]), Integer.parseInt(words[3]));
            default -> throw new IllegalArgumentException("No such command: " + words[0]);
        };
        return answer.toString();
    }

    private long take(String name, DistributedLock lock) {
        return keep(name, lock.acquireAsync(Time.ENDLESS).join());
    }

    private long keep(String name, Hold hold) {
        holds.put(name, hold);
        return hold.token();
    }

    private Hold hold(String name) {
        return Objects.requireNonNull(holds.get(name), name);
    }

    private static String close(Hold hold) {
        try {
            hold.close();
            return "released";
        } catch (LockLostException e) {
            return "lost";
        }
    }

    /** Hands a lock from one local waiter to the next, and returns the last hold. */
    private static Hold passAround(DistributedLock lock, int passes) {
        Hold hold = lock.acquireAsync(Time.ENDLESS).join();
        for (int i = 0; i < passes; i++) {
            CompletableFuture<Hold> next = lock.acquireAsync(Time.ENDLESS);
            hold.close();
            hold = next.join();
        }
        return hold;
    }

    /** Adds to the number in a file from two threads, in a way that loses updates unless the lock works. */
    private boolean count(String name, Path file, int each) throws Exception {
        return onThreads(2, () -> {
            for (int i = 0; i < each; i++) {
                client.lock(name).call(Time.PATIENCE, hold -> {
                    int count = Integer.parseInt(Files.readString(file));
                    Thread.sleep(2);
                    return Files.writeString(file, Integer.toString(count + 1));
                });
            }
            return true;
        });
    }

    /**
     * Has callers miss the cache entry {@code value} in a directory. A file {@code missed-…} appears when they all
     * have, and the load waits for the file {@code go}.
     */
    private boolean miss(String name, Path directory, int callers) throws Exception {
        Path value = directory.resolve("value");
        AtomicInteger missed = new AtomicInteger();
        return onThreads(callers, () -> {
            if (missed.incrementAndGet() == callers) {
                Files.createTempFile(directory, "missed-", "");
            }
            return client.singleFlight(name)
                    .get(Time.PATIENCE.multipliedBy(2), () -> Optional.of(value).filter(Files::exists), hold -> {
                        Files.writeString(directory.resolve("loads"), "x", StandardOpenOption.APPEND);
                        Time.await("every caller has missed", () -> Files.exists(directory.resolve("go")));
                        return Files.move(
                                Files.createTempFile(directory, "loaded", ""), value, StandardCopyOption.ATOMIC_MOVE);
                    });
        });
    }

    private static boolean onThreads(int threads, Callable<Object> body) throws Exception {
        Time.getAll(Stream.generate(() -> Time.spawn(body)).limit(threads).toList());
        return true;
    }
}
