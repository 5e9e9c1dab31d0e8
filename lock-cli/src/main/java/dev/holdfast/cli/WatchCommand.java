package dev.holdfast.cli;

import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Print each change of holder or waiters, until interrupted.",
            "It samples the store, so it can miss a hold that is shorter than the interval."
        },
        footer = {"  holdfast watch job:", "  holdfast watch --interval 200ms --json"})
final class WatchCommand extends Report {
    private static final Duration SHORTEST = Duration.ofMillis(50);

    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "Only names that start with this.")
    String prefix = "";

    @Option(names = "--interval", paramLabel = "TIME", description = "The pause between samples. Default: 1s.")
    Duration interval = Duration.ofSeconds(1);

    /** What was last printed of each lock in use. */
    private final Map<String, String> shown = new TreeMap<>();

    @Override
    public Integer call() throws InterruptedException {
        Name.encode(prefix);
        if (interval.compareTo(SHORTEST) < 0) {
            throw new IllegalArgumentException("--interval must be at least " + SHORTEST.toMillis() + "ms.");
        }
        try (LockClient client = settings().connect()) {
            Terminal.note("Watching. Press Ctrl-C to stop.");
            boolean answering = true;
            while (!Terminal.OUT.checkError()) {
                answering = sample(client, answering);
                Thread.sleep(interval.toMillis());
            }
        }
        return Exit.OK;
    }

    /** Prints what changed, and returns whether the store answered. An outage never shows a lock as free. */
    private boolean sample(LockClient client, boolean answeredBefore) {
        Map<String, LockInfo> locks;
        try {
            locks = ListCommand.read(client, prefix);
        } catch (LockUnavailableException e) {
            if (answeredBefore) {
                Terminal.note("Still trying: " + e.getMessage());
            }
            return false;
        }
        if (!answeredBefore) {
            Terminal.note("The store answers again.");
        }
        shown.keySet().forEach(name -> locks.putIfAbsent(name, LockView.free(name)));
        locks.values().forEach(this::show);
        return true;
    }

    private void show(LockInfo lock) {
        boolean free = lock.holders().isEmpty() && lock.waiters().isEmpty();
        String state = (lock.holders().isEmpty() ? "free" : "held by ")
                + lock.holders().stream().map(LockView::describe).collect(joining(" and by "))
                + (lock.waiters().isEmpty()
                        ? ""
                        : "; " + Terminal.count(lock.waiters().size(), "waiter"));
        if (state.equals(free ? shown.remove(lock.name()) : shown.put(lock.name(), state))) {
            return;
        }
        if (json) {
            Json.print(LockView.json(lock).with("time", Instant.now()));
        } else {
            Terminal.print(Instant.now().truncatedTo(SECONDS) + "  " + Terminal.word(lock.name()) + "  " + state);
        }
    }
}
