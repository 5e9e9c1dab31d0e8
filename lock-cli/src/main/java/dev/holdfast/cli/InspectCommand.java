package dev.holdfast.cli;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.spi.Name;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        description = "Show who holds a lock, and who waits for it.",
        footer = {"  holdfast inspect order:42", "  holdfast inspect order:42 --json | jq '.holders[0].token'"})
final class InspectCommand extends Report {
    @Parameters(paramLabel = "NAME", description = "The lock's name.")
    String name = "";

    @Override
    public Integer call() {
        Name checked = Name.of(name);
        LockInfo lock;
        try (LockClient client = settings().connect()) {
            lock = client.inspect(name).orElse(LockView.free(name));
        }
        if (json) {
            Json.print(LockView.json(lock));
        } else if (lock.holders().isEmpty() && lock.waiters().isEmpty()) {
            Terminal.print(checked + " is free.");
        } else {
            LockView.claims(lock).print();
        }
        return Exit.OK;
    }
}
