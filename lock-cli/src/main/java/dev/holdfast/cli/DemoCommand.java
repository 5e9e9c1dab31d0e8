package dev.holdfast.cli;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Watch several JVMs sell one stock, with and without Holdfast.",
            "It needs no server, reads no configuration file or variable, and exits 1 if a check fails."
        },
        footer = {
            "  holdfast demo",
            "  holdfast demo --url redis://localhost:6379",
            "  holdfast demo --url redis://localhost:6379 --migrate-to etcd://localhost:2379"
        })
final class DemoCommand extends Subcommand {
    @Option(
            names = "--migrate-to",
            paramLabel = "URL",
            description = "Sell the stock during a live move to this store.")
    @Nullable
    String target;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (settings().file != null) {
            throw new IllegalArgumentException("The demo reads no configuration file. Give its store with --url.");
        }
        Map<String, String> keys = new LinkedHashMap<>(settings().overrides());
        String moveTo = target != null ? target : keys.get("holdfast.migrate-to");
        keys.remove("holdfast.migrate-to");
        try (DemoStage stage = new DemoStage(keys)) {
            if (moveTo == null) {
                new SaleDemo(stage).play();
            } else {
                new MigrationDemo(stage, moveTo).play();
            }
            return stage.verdict();
        }
    }
}
