package dev.holdfast.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command, which returns its exit code. */
@Command(parameterListHeading = "%n", footerHeading = "%nExamples:%n", abbreviateSynopsis = true, sortOptions = false)
abstract class Subcommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it
    CommandSpec spec;

    final Settings settings() {
        return ((Main) spec.root().userObject()).settings;
    }
}
