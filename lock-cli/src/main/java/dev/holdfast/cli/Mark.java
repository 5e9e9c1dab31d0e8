package dev.holdfast.cli;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A number that every process of one command inherits, whichever parent, group or session it has later.
 *
 * <p>It is carried twice. An environment variable is lost to {@code env -i} and to a process that rewrites its title.
 * The soft limit on file locks, which Linux shows but no longer enforces, survives both; but setting it takes {@code
 * prlimit}, and a nested {@code holdfast run} replaces it.
 *
 * @param number random, and too large to be a limit that anyone chose
 * @param supervisor the pid of {@code holdfast run}, which has the limit only to pass it on
 */
record Mark(long number, long supervisor) {
    static Mark create() {
        return new Mark(
                ThreadLocalRandom.current().nextLong(1L << 40, 1L << 62),
                ProcessHandle.current().pid());
    }

    /** Marks the command. Any other process that this JVM starts from now on is marked too. */
    void putOn(ProcessBuilder command) {
        command.environment().put(variable(), "1");
        try {
            new ProcessBuilder("prlimit", "--pid", Long.toString(supervisor), "--locks=" + number + ":")
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.DISCARD)
                    .start()
                    .onExit()
                    .join();
        } catch (IOException _) {
            // This system has no prlimit, so the variable is the only mark.
        }
    }

    boolean isOn(ProcessHandle process) {
        return process.pid() != supervisor
                && (ProcessTree.proc(process, "limits").contains(" " + number + " ")
                        || ProcessTree.proc(process, "environ").contains(variable() + "="));
    }

    private String variable() {
        return "HOLDFAST_RUN_" + number;
    }
}
