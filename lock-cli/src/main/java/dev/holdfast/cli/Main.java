package dev.holdfast.cli;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point of the {@code holdfast} command. */
@Command(
        name = "holdfast",
        description = "Takes, shows and frees distributed locks on Redis, ZooKeeper, etcd and SQL.",
        abbreviateSynopsis = true,
        optionListHeading = "%nOptions:%n",
        commandListHeading = "%nCommands:%n",
        synopsisSubcommandLabel = "COMMAND",
        footerHeading = "%nExamples:%n",
        footer = {
            "  holdfast demo",
            "  holdfast run nightly-report --url etcd://localhost:2379 -- ./report.sh",
            "  HOLDFAST_URL=redis://localhost:6379 holdfast list order:",
            "  holdfast help run",
            "",
            "The store comes from --url, HOLDFAST_URL or holdfast.properties, in that order."
        })
public final class Main {
    private static final List<Map.Entry<String, Supplier<Object>>> COMMANDS = List.of(
            Map.entry("run", RunCommand::new),
            Map.entry("list", ListCommand::new),
            Map.entry("inspect", InspectCommand::new),
            Map.entry("watch", WatchCommand::new),
            Map.entry("release", ReleaseCommand::new),
            Map.entry("doctor", DoctorCommand::new),
            Map.entry("backends", BackendsCommand::new),
            Map.entry("migrate", MigrateCommand::new),
            Map.entry("raise-tokens", RaiseTokensCommand::new),
            Map.entry("demo", DemoCommand::new),
            Map.entry("completion", CompletionCommand::new),
            Map.entry("help", HelpCommand::new));

    @Mixin
    final Settings settings = new Settings();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    @Option(names = "--verbose", scope = ScopeType.INHERIT, description = "Show Holdfast's debug log and stack traces.")
    boolean verbose;

    Main() {}

    /** Runs one command and ends the JVM with its exit code. */
    public static void main(String[] args) {
        Shutdown.install();
        int code = Exit.BUG;
        try {
            code = execute(args);
        } finally {
            Shutdown.finish(code);
        }
    }

    static int execute(String[] args) {
        Main main = new Main();
        try {
            Arguments.requireDecoded(args);
            CommandLine.ParseResult parsed = main.parse(args);
            Logs.install(main.verbose);
            if (CommandLine.printHelpIfRequested(parsed)) {
                return Exit.OK;
            }
            if (!parsed.hasSubcommand()) {
                parsed.commandSpec().commandLine().usage(Terminal.ERR);
                return Exit.USAGE;
            }
            return new CommandLine.RunLast().execute(parsed);
        } catch (CommandLine.ParameterException e) {
            Terminal.note(Arguments.explain(e, args));
            return Exit.USAGE;
        } catch (CommandLine.ExecutionException e) {
            return Exit.report(e.getCause() == null ? e : e.getCause(), main.verbose);
        } catch (RuntimeException | Error e) {
            return Exit.report(e, main.verbose);
        }
    }

    /** Picocli reads each command by reflection, so it gets only the one that is asked for, where that is plain. */
    CommandLine.ParseResult parse(String[] args) {
        CommandLine parser = new CommandLine(this);
        parser.getCommandSpec().version("holdfast " + Main.class.getPackage().getImplementationVersion());
        String first = args.length == 0 || args[0].equals("help") || args[0].equals("completion") ? "" : args[0];
        boolean known = COMMANDS.stream().anyMatch(command -> command.getKey().equals(first));
        for (var command : COMMANDS) {
            if (!known || command.getKey().equals(first)) {
                parser.addSubcommand(command.getKey(), command.getValue().get());
            }
        }
        return parser.setExpandAtFiles(false) // "@daily" is a lock's name, not a file of arguments
                .registerConverter(Duration.class, Arguments::duration)
                .setOut(Terminal.OUT)
                .setErr(Terminal.ERR)
                .parseArgs(args);
    }
}
