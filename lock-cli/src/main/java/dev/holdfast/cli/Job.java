package dev.holdfast.cli;

import dev.holdfast.spi.Name;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** The user's command, running under a lock. It never runs without a {@link Watchdog}. */
final class Job implements AutoCloseable {
    private final Process process;
    private final Watchdog watchdog;
    private final Mark mark;
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    private Job(Process process, Watchdog watchdog, Mark mark) {
        this.process = process;
        this.watchdog = watchdog;
        this.mark = mark;
    }

    static Job start(List<String> command, long token, Duration lease) throws IOException {
        Mark mark = Mark.create();
        Watchdog watchdog = Watchdog.start(mark, lease); // first, so that it does not inherit the mark
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put("HOLDFAST_TOKEN", Long.toString(token));
        mark.putOn(builder);
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            watchdog.abandon();
            String cause = String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
            boolean missing = cause.matches("(?s).*error[=:] ?2\\b.*"); // ENOENT, as the JDK words it
            throw new Exit.Failure(
                    missing ? Exit.NOT_FOUND : Exit.NOT_EXECUTABLE,
                    "Cannot run " + Name.quote(command.get(0)) + ": " + (missing ? "no such program" : cause));
        }
        Job job = new Job(process, watchdog, mark);
        watchdog.watch(process.pid(), job::killUnguarded);
        return job;
    }

    private void killUnguarded() {
        if (process.isAlive()) {
            Terminal.note("The watchdog process has ended, so the command is being killed.");
        }
        end(Duration.ZERO, () -> false);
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
        new ProcessTree(List.of(process.toHandle()), mark).end(grace, stillLocked);
    }

    /** Sends the watchdog away. The command must be dead first, whatever went wrong. */
    @Override
    public void close() {
        if (process.isAlive()) {
            end(Duration.ZERO, () -> false);
        }
        watchdog.close();
        closed.complete(true);
    }

    void awaitClose() {
        closed.join();
    }
}
