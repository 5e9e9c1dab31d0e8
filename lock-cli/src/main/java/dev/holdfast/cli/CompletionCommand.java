package dev.holdfast.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(description = "Print a completion script for bash and zsh.", footer = "  source <(holdfast completion)")
final class CompletionCommand extends Subcommand {
    @Override
    public Integer call() {
        Terminal.OUT.print(AutoComplete.bash("holdfast", spec.root().commandLine()));
        return Exit.OK;
    }
}
