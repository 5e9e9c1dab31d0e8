package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.holdfast.spi.Name;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;

/**
 * The user's command, running under a lock.
 *
 * <p>If this JVM dies with no chance to clean up, its lock expires, so the command must not live on. A small shell
 * waits on a pipe from this JVM; if the pipe closes before the word that all is well, it starts {@link #main}.
 */
final class Job implements AutoCloseable {
    private static final String WATCHDOG = "trap '' HUP INT QUIT TERM; read -r pid; read -r over || exec \"$@\" $pid";

    private final Process process;
    private final Process watchdog;
    private final ProcessTree tree;
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    private Job(Process process, Process watchdog, String mark) {
        this.process = process;
        this.watchdog = watchdog;
        this.tree = new ProcessTree(List.of(process.toHandle()), mark);
    }

    static Job start(List<String> command, long token) throws IOException {
        String mark =
                "HOLDFAST_RUN_" + Long.toHexString(ThreadLocalRandom.current().nextLong())
                        + ProcessHandle.current().pid();
        List<String> guard = new ArrayList<>(List.of("/bin/sh", "-c", WATCHDOG, "holdfast-watchdog"));
        guard.addAll(Jvm.command(Job.class, mark));
        Process watchdog = new ProcessBuilder(guard)
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.INHERIT)
                .start();
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put("HOLDFAST_TOKEN", Long.toString(token));
        builder.environment().put(mark, "1");
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            watchdog.destroyForcibly();
            String cause = String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
            boolean missing = cause.matches("(?s).*error[=:] ?2\\b.*"); // ENOENT, as the JDK words it
            throw new Exit.Failure(
                    missing ? Exit.NOT_FOUND : Exit.NOT_EXECUTABLE,
                    "Cannot run " + Name.quote(command.get(0)) + ": " + (missing ? "no such program" : cause));
        }
        Job job = new Job(process, watchdog, mark);
        job.tell(Long.toString(process.pid()));
        return job;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // neither the exit nor the action can fail
    void onExit(Runnable action) {
        process.onExit().thenRun(action);
    }

    /** Waits for the command itself to end. */
    int exitCode() {
        return process.onExit().join().exitValue();
    }

    /** See {@link ProcessTree#end}. */
    void end(Duration grace, BooleanSupplier stillLocked) {
        tree.end(grace, stillLocked);
    }

    /** Sends the watchdog away. The command must be dead first, whatever went wrong. */
    @Override
    public void close() {
        if (process.isAlive()) {
            tree.end(Duration.ZERO, () -> false);
        }
        tell("over");
        closed.complete(true);
    }

    void awaitClose() {
        closed.join();
    }

    private void tell(String line) {
        try {
            OutputStream pipe = watchdog.getOutputStream();
            pipe.write((line + "\n").getBytes(US_ASCII));
            pipe.flush();
        } catch (IOException e) {
            // Someone killed the watchdog. This JVM still guards the command.
        }
    }

    /** Kills what a dead {@code holdfast run} left behind. The arguments are its mark and, if known, its command's pid. */
    public static void main(String[] args) {
        List<ProcessHandle> roots = args.length < 2
                ? List.of()
                : ProcessHandle.of(Long.parseLong(args[1])).stream().toList();
        new ProcessTree(roots, args[0]).end(Duration.ZERO, () -> false);
        Terminal.note("'holdfast run' died, so its command was killed.");
    }
}
