package dev.holdfast.cli;

import dev.holdfast.spi.Name;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        description = "Show a command's options and examples.",
        footer = {"  holdfast help run", "  holdfast help migrate cutover"})
final class HelpCommand extends Subcommand {
    @Parameters(paramLabel = "COMMAND", description = "The command.")
    List<String> path = List.of();

    @Override
    public Integer call() {
        CommandLine command = spec.root().commandLine();
        for (String name : path) {
            command = command.getSubcommands().get(name);
            if (command == null) {
                throw new IllegalArgumentException(
                        "There is no command " + Name.quote(name) + ". See 'holdfast --help'.");
            }
        }
        command.usage(Terminal.OUT);
        return Exit.OK;
    }
}
