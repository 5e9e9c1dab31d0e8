package dev.holdfast.cli;

import picocli.CommandLine.Option;

/** A command that can print JSON in place of text. */
abstract class Report extends Subcommand {
    @Option(names = "--json", description = "Print JSON.")
    boolean json;
}
