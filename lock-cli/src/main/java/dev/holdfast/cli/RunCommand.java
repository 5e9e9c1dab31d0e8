package dev.holdfast.cli;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import dev.holdfast.Consistency;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.StoreStatus;
import dev.holdfast.spi.Name;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

@Command(
        customSynopsis = "holdfast run NAME [OPTIONS] -- COMMAND...",
        description = {
            "Run a command under a lock.",
            "The command gets this process's input and output, and the fencing token in HOLDFAST_TOKEN."
                    + " If the lock is lost or a signal arrives, it ends with all that it started."
        },
        exitCodeListHeading = "%nExit codes, besides the command's own:%n",
        exitCodeList = {"75:The lock is busy.", "69:The store is unavailable.", "76:The lock was lost."},
        footer = {
            "  holdfast run backup -- ./backup.sh --full",
            "  holdfast run deploy --wait 5m --label v1.4.2 -- make deploy",
            "  holdfast run report -- sh -c 'echo \"token $HOLDFAST_TOKEN\"'"
        })
final class RunCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The lock's name.")
    String name = "";

    @Parameters(
            index = "1..*",
            paramLabel = "COMMAND",
            description = "The program and its arguments. No shell reads them.")
    List<String> words = List.of();

    @Option(names = "--wait", paramLabel = "TIME", description = "How long to wait for a busy lock. Default: 0s.")
    Duration wait = Duration.ZERO;

    @Option(names = "--label", paramLabel = "TEXT", description = "A text that 'list' and 'inspect' show.")
    String label = "";

    @Option(
            names = "--kill-after",
            paramLabel = "TIME",
            description = "After a signal, the time from SIGTERM to SIGKILL. Default: 5s.")
    Duration killAfter = Duration.ofSeconds(5);

    @Override
    public Integer call() throws InterruptedException, IOException {
        List<String> command = command();
        Name checked = Name.of(name);
        try (LockClient client = settings().connect()) {
            if (client.status().stream().anyMatch(store -> store.backend().consistency() == Consistency.PROCESS)) {
                Terminal.note("A mem: store is private to this process, so its locks keep no other process out.");
            }
            Optional<Hold> granted = Progress.during(
                    "Waiting for " + checked,
                    () -> client.lock(name).label(label).tryAcquire(wait));
            try (Hold hold =
                    granted.orElseThrow(() -> new LockTimeoutException(checked + " is busy" + rivals(client)))) {
                return supervise(command, hold, lease(client));
            }
        }
    }

    /** The words after "--". It is required, or a forgotten name would make a lock of the program's name. */
    private List<String> command() {
        if (words.size() > 1 && words.get(0).equals("--")) {
            return words.subList(1, words.size()); // the first "--" came before a name that starts with a dash
        }
        List<String> args = spec.commandLine().getParseResult().originalArgs();
        if (words.isEmpty() || !args.get(args.size() - words.size() - 1).equals("--")) {
            throw new ParameterException(spec.commandLine(), "Give the lock's name, then --, then the command");
        }
        return words;
    }

    private String rivals(LockClient client) {
        try {
            return client.inspect(name).stream()
                            .flatMap(lock -> lock.holders().stream())
                            .limit(3)
                            .map(holder -> "; held by " + LockView.describe(holder))
                            .collect(joining())
                    + ".";
        } catch (LockException e) {
            return "."; // the rival was confirmed, so the answer is still "busy"
        }
    }

    /** The lease of the use case that has the one hold. */
    private static Duration lease(LockClient client) {
        return Collections.max(client.status(), comparingInt(StoreStatus::holders))
                .lease();
    }

    /** Returns when the command has ended by itself, or when it and all that it started are dead. */
    private int supervise(List<String> command, Hold hold, Duration lease) throws InterruptedException, IOException {
        Shutdown.awaitCleanUp();
        hold.ensureValid();
        try (Job job = Job.start(command, hold.token(), lease)) {
            CountDownLatch over = new CountDownLatch(1);
            hold.onLost(() -> {
                over.countDown();
                job.awaitClose(); // the client keeps a lost hold's claim while this runs
            });
            job.onExit(over::countDown);
            try {
                over.await();
                // A command that a signal killed, as Ctrl-C may do before this process sees it, did not clean up.
                if (!hold.isValid() || job.exitCode() > Exit.SIGNAL || Shutdown.requested()) {
                    job.end(killAfter, hold::isValid);
                }
            } catch (InterruptedException signal) {
                job.end(killAfter, hold::isValid);
                throw signal;
            }
            return job.exitCode();
        }
    }
}
