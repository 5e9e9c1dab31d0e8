package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Another process, which kills the command if {@code holdfast run} dies or freezes, before its lock can expire.
 *
 * <p>The watchdog reads a pipe from {@code holdfast run}: first the command's pid, then a steady pulse, and at last the
 * word that all is over. It kills the command if the pipe closes before that word, or stays silent for too long.
 */
final class Watchdog implements AutoCloseable {
    /** A signal to the process group of {@code holdfast run} must miss the watchdog. macOS has Perl, but no setsid. */
    private static final String DETACH = """
            trap '' HUP INT QUIT TERM TSTP TTOU
            PATH=$PATH:/usr/bin:/bin
            command -v setsid >/dev/null && exec setsid "$@"
            command -v perl >/dev/null && exec perl -e 'setpgrp; exec @ARGV' "$@"
            exec "$@"
            """;

    /**
     * Starts {@link #main}, and again if that is killed. The shell takes the JVM's command from its environment, so
     * that whoever kills processes by the name "java" or "holdfast" leaves it alive.
     */
    private static final String KEEP_RUNNING = """
            echo
            read -r pid
            for attempt in 1 2 3 4 5; do
                "$PROGRAM" -Xrs -Xmx32m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData $ARGUMENTS $pid >&2
                [ $? -gt 128 ] || break
            done
            """;

    private static final String PULSE = ".";
    private static final String OVER = "!";

    private final Process shell;
    private final Duration lease;
    private final ScheduledExecutorService pulse = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("holdfast-pulse").daemon().factory());

    private Watchdog(Process shell, Duration lease) {
        this.shell = shell;
        this.lease = lease;
    }

    /** Returns once the watchdog has left this process group. */
    static Watchdog start(Mark mark, Duration lease) throws IOException {
        // A lock is renewed five times a lease, so it outlives a freeze by four fifths of one: time enough to kill.
        long silenceMillis = lease.toMillis() * 3 / 5;
        ProcessBuilder builder = new ProcessBuilder(
                        "/bin/sh", "-c", DETACH, "watchdog", "/bin/sh", "-c", KEEP_RUNNING, "watchdog")
                .redirectError(Redirect.INHERIT);
        Map<String, String> environment = builder.environment();
        // These are meant for the command's JVMs, and may ask for a port, an agent or a large heap.
        environment.keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        environment.put("PROGRAM", Jvm.JAVA);
        environment.put("CLASSPATH", Jvm.CLASS_PATH);
        environment.put(
                "ARGUMENTS",
                Watchdog.class.getName() + " " + mark.number() + " " + mark.supervisor() + " " + silenceMillis);
        Process shell = builder.start();
        if (shell.getInputStream().read() < 0) {
            throw new Exit.Failure(Exit.BUG, "The watchdog process did not start, so the command was not run.");
        }
        return new Watchdog(shell, lease);
    }

    /** Starts to watch a command. {@code onExit} runs if the watchdog ends first, since nothing then guards it. */
    void watch(long pid, Runnable onExit) {
        tell(pid + "\n");
        var _ = pulse.scheduleWithFixedDelay(() -> tell(PULSE), 0, lease.toNanos() / 20, TimeUnit.NANOSECONDS);
        var _ = shell.onExit().thenRun(() -> {
            if (!pulse.isShutdown()) {
                onExit.run();
            }
        });
    }

    /** Sends the watchdog away. */
    @Override
    public void close() {
        pulse.shutdown();
        tell(OVER);
    }

    /** Ends a watchdog that was given no command. */
    void abandon() {
        shell.destroyForcibly();
    }

    private void tell(String text) {
        try {
            OutputStream pipe = shell.getOutputStream();
            pipe.write(text.getBytes(US_ASCII));
            pipe.flush();
        } catch (IOException _) {
            // The watchdog has ended, and its exit is handled.
        }
    }

    /** The watchdog's JVM. Its arguments are a mark's two parts, the longest silence, and the command's pid if known. */
    public static void main(String[] args) throws InterruptedException {
        Mark mark = new Mark(Long.parseLong(args[0]), Long.parseLong(args[1]));
        List<ProcessHandle> command = args.length < 4
                ? List.of()
                : ProcessHandle.of(Long.parseLong(args[3])).stream().toList();
        String failure = awaitFailure(System.in, Long.parseLong(args[2]));
        if (failure != null) {
            new ProcessTree(command, mark).end(Duration.ZERO, () -> false);
            Terminal.note("'holdfast run' " + failure + ", so its command was killed.");
        }
    }

    /** What happened to {@code holdfast run}; null if it said that all is over. */
    private static @Nullable String awaitFailure(InputStream pipe, long silenceMillis) throws InterruptedException {
        ExecutorService reader =
                Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
        try {
            int next;
            do {
                next = reader.submit(() -> pipe.read()).get(silenceMillis, TimeUnit.MILLISECONDS);
            } while (next == PULSE.charAt(0));
            return next == OVER.charAt(0) ? null : "died";
        } catch (TimeoutException _) {
            return "was frozen for most of a lease";
        } catch (ExecutionException _) {
            return "could not be heard";
        }
    }
}
