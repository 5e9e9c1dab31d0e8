package dev.holdfast.cli;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.Migration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Move locks to another store while they are in use.",
            "It reads the application's configuration, with its migrate-to."
        },
        subcommands = {MigrateCommand.Status.class, MigrateCommand.Cutover.class, MigrateCommand.Abandon.class},
        footerHeading = "%nExamples:%n",
        footer = {
            "  holdfast migrate status",
            "  holdfast migrate cutover --dry-run",
            "  holdfast migrate cutover --use payments"
        })
final class MigrateCommand {
    /** A step of the move of one use case. */
    abstract static class Step extends Report {
        @Option(names = "--use", paramLabel = "CASE", description = "The use case, if several have a migrate-to.")
        @Nullable
        String useCase;

        abstract void take(Migration migration);

        @Override
        public final Integer call() {
            LockClient.Builder builder = settings().builder();
            String chosen = useCase != null ? useCase : only(builder.migrating());
            try (Migration migration = Progress.during("Connecting", () -> builder.migration(chosen))) {
                take(migration);
            }
            return Exit.OK;
        }

        private static String only(List<String> migrating) {
            if (migrating.isEmpty()) {
                throw new LockConfigException("Nothing is migrating. Set holdfast.migrate-to, or a use case's"
                        + " migrate-to, to the new store's URL, as the application has it.");
            } else if (migrating.size() > 1) {
                throw new IllegalArgumentException(
                        "Several use cases are migrating. Choose one with --use: " + String.join(", ", migrating));
            }
            return migrating.get(0);
        }

        final void show(Migration.Status status) {
            String phase = status.phase().name().toLowerCase(Locale.ROOT).replace('_', '-');
            if (json) {
                Json.print(new Json()
                        .with("useCase", status.useCase())
                        .with("source", status.source())
                        .with("target", status.target())
                        .with("phase", phase)
                        .with(
                                "clients",
                                status.clients().stream().map(Step::json).toList())
                        .with("nextStep", status.nextStep()));
                return;
            }
            Terminal.print("Use case  " + status.useCase());
            Terminal.print("Source    " + status.source());
            Terminal.print("Target    " + status.target());
            Terminal.print("Phase     " + phase);
            Terminal.print("");
            if (status.clients().isEmpty()) {
                Terminal.print("No client is connected.");
            } else {
                Table table = new Table("HOST", "PID", "STORE", "BRIDGES TO");
                for (Migration.Client client : status.clients()) {
                    table.row(
                            Terminal.word(client.host()),
                            client.pid(),
                            client.store(),
                            Terminal.word(client.bridgesTo()));
                }
                table.print();
            }
            Terminal.print("");
            Terminal.print("Next: " + status.nextStep());
        }

        private static Json json(Migration.Client client) {
            return new Json()
                    .with("host", client.host())
                    .with("pid", client.pid())
                    .with("store", client.store())
                    .with("bridgesTo", client.bridgesTo());
        }
    }

    @Command(
            name = "status",
            description = "Show the phase, each live client, and the next step.",
            footer = "  holdfast migrate status --json")
    static final class Status extends Step {
        @Override
        void take(Migration migration) {
            show(migration.status());
        }
    }

    @Command(
            name = "cutover",
            description = {
                "Make the target the store of record.",
                "It refuses while a live client is not bridged. If it is interrupted, run it again."
            },
            footer = {"  holdfast migrate cutover --dry-run", "  holdfast migrate cutover --config prod.properties"})
    static final class Cutover extends Step {
        @Option(names = "--dry-run", description = "Check and list the steps, and change nothing.")
        boolean dryRun;

        @Override
        void take(Migration migration) {
            if (!dryRun) {
                show(Progress.during("Cutting over", () -> migration.cutover(Terminal::note)));
            } else if (json) {
                Json.print(new Json().with("steps", migration.dryRun()));
            } else {
                List<String> steps = migration.dryRun();
                Terminal.print(
                        "The cutover is allowed now. Nothing was changed." + (steps.isEmpty() ? "" : " Its steps:"));
                steps.forEach(step -> Terminal.print("  " + step));
            }
        }
    }

    @Command(
            name = "abandon",
            description = {
                "After a rollback, let clients use the target on its own again.",
                "It refuses while a client is bridged."
            },
            footer = "  holdfast migrate abandon -Dholdfast.migrate-to=etcd://etcd-1:2379")
    static final class Abandon extends Step {
        @Override
        void take(Migration migration) {
            Migration.Status now = migration.abandon();
            String next = "Nothing. The move is abandoned, and clients may use " + now.target() + " on its own.";
            show(new Migration.Status(now.useCase(), now.source(), now.target(), now.phase(), now.clients(), next));
        }
    }
}
