package dev.holdfast.cli;

import dev.holdfast.LockClient;
import dev.holdfast.spi.Name;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Free one grant of a lock, and no other.",
            "The holder turns invalid first, so this takes up to one lease."
        },
        footer = {"  holdfast inspect order:42", "  holdfast release order:42 --token 7424"})
final class ReleaseCommand extends Subcommand {
    @Parameters(paramLabel = "NAME", description = "The lock's name.")
    String name = "";

    @Option(names = "--token", required = true, paramLabel = "T", description = "The token that 'inspect' shows.")
    long token;

    @Override
    public Integer call() {
        Name checked = Name.of(name);
        try (LockClient client = settings().connect()) {
            if (!Progress.during("Waiting for the holder to let go", () -> client.forceRelease(name, token))) {
                throw new Exit.Failure(
                        Exit.NO,
                        "No grant of " + checked + " has token " + token
                                + ", so nothing was released. 'holdfast inspect' shows the current one.");
            }
        }
        Terminal.print("Released the grant of " + checked + " with token " + token + ".");
        return Exit.OK;
    }
}
