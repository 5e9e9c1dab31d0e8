package dev.holdfast.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Make every later token exceed a number.",
            "Use it after a store was rebuilt or restored from a backup, with every client stopped."
        },
        footer = {"  holdfast raise-tokens --above 9000000", "  holdfast raise-tokens --above 9000000 --use payments"})
final class RaiseTokensCommand extends Subcommand {
    @Option(
            names = "--above",
            required = true,
            paramLabel = "T",
            description = "The highest token that any resource has seen.")
    long above;

    @Option(names = "--use", paramLabel = "CASE", description = "The use case. Default: the top-level keys.")
    String useCase = "default";

    @Override
    public Integer call() {
        Terminal.print(Progress.during("Raising the tokens", () -> {
            settings().builder().raiseTokens(useCase, above);
            return "Every later token of use case " + Terminal.word(useCase) + " is above " + above + ".";
        }));
        return Exit.OK;
    }
}
