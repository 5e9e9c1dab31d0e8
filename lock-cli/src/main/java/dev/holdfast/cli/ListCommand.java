package dev.holdfast.cli;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.spi.Name;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        description = "List the locks in use, with their holders.",
        footer = {"  holdfast list order:", "  holdfast list --json | jq -r '.[].name'"})
final class ListCommand extends Report {
    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "Only names that start with this.")
    String prefix = "";

    @Override
    public Integer call() {
        Name.encode(prefix);
        List<LockInfo> locks;
        try (LockClient client = settings().connect()) {
            locks = List.copyOf(read(client, prefix).values());
        }
        if (json) {
            Json.print(locks.stream().map(LockView::json).toList());
        } else if (locks.isEmpty()) {
            Terminal.note(prefix.isEmpty() ? "No lock is in use." : "No lock in use starts with " + Name.quote(prefix));
        } else {
            LockView.holders(locks).print();
        }
        return Exit.OK;
    }

    /** Reads the locks a page at a time, and sorts them by name. */
    static NavigableMap<String, LockInfo> read(LockClient client, String prefix) {
        NavigableMap<String, LockInfo> locks = new ConcurrentSkipListMap<>();
        return Progress.during(() -> "Read " + Terminal.count(locks.size(), "lock") + " so far", () -> {
            client.scan(prefix, lock -> locks.put(lock.name(), lock));
            return locks;
        });
    }
}
