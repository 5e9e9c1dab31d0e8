package dev.holdfast.tck;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A small JVM on this one's class path, which can be killed, paused, and given a false wall clock. It needs the
 * programs {@code kill} and, for the clock, {@code faketime}. It does not outlive this JVM.
 */
public final class ChildJvm implements AutoCloseable {
    private static final List<String> LIGHT =
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms32m", "-Xmx256m");

    private final Path log;
    private final Path clock;
    private final Process process;
    private final PrintStream input;
    private final Thread reaper;

    private ChildJvm(Class<?> main, List<String> options, boolean falseClock) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(LIGHT);
        command.addAll(options);
        command.add(main.getName());
        ProcessBuilder builder = new ProcessBuilder(command);
        Map<String, String> environment = builder.environment();
        environment.put("CLASSPATH", System.getProperty("java.class.path"));
        if (falseClock) {
            environment.put("LD_PRELOAD", fakeTimeLibrary(3));
        }
        log = Files.createTempFile("holdfast-child", ".log");
        clock = Files.writeString(Files.createTempFile("holdfast-clock", ""), "+0");
        environment.putAll(Map.of(
                "FAKETIME_TIMESTAMP_FILE", clock.toString(),
                "FAKETIME_CACHE_DURATION", "1",
                "FAKETIME_DONT_FAKE_MONOTONIC", "1",
                // With this fix on, a JVM's timed waits return at once and its threads spin.
                "FAKETIME_FORCE_MONOTONIC_FIX", "0",
                // On Arm they do so anyway, unless each is given a length.
                "FAKETIME_WAIT_MS", "10"));
        process = builder.redirectError(log.toFile()).start();
        input = new PrintStream(process.getOutputStream(), true, UTF_8);
        reaper = new Thread(this::destroy);
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    /**
     * Starts {@code main}, which must call {@link #readKeys} first. The keys go by pipe, since they may hold secrets.
     *
     * @param falseClock whether {@link #setClockOffset} is to have an effect
     */
    public static ChildJvm start(Class<?> main, Map<String, String> keys, List<String> options, boolean falseClock) {
        try {
            ChildJvm child = new ChildJvm(main, options, falseClock);
            keys.forEach((key, value) -> child.send(key + "=" + URLEncoder.encode(value, UTF_8)));
            child.send("");
            return child;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot start a child JVM", e);
        }
    }

    /** In the child, reads the keys that it was started with from its standard input. */
    public static Map<String, String> readKeys(BufferedReader in) throws IOException {
        Map<String, String> keys = new LinkedHashMap<>();
        for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
            String[] pair = line.split("=", 2);
            keys.put(pair[0], URLDecoder.decode(pair[1], UTF_8));
        }
        return keys;
    }

    /** Writes a line to its standard input. */
    public void send(String line) {
        input.println(line);
    }

    /** Its standard output. */
    public BufferedReader output() {
        return process.inputReader(UTF_8);
    }

    /** The end of what it wrote to its standard error. */
    public String log() {
        try {
            String text = new String(Files.readAllBytes(log), UTF_8);
            return text.substring(Math.max(0, text.length() - 4000));
        } catch (IOException e) {
            return "(no log: " + e + ")";
        }
    }

    /** Its process id. */
    public long pid() {
        return process.pid();
    }

    /** Whether it has not ended. */
    public boolean isAlive() {
        return process.isAlive();
    }

    /** Freezes it, as a long garbage collection would. */
    public void pause() {
        run("kill", "-STOP", Long.toString(pid()));
    }

    /** Ends a {@link #pause}. */
    public void resume() {
        run("kill", "-CONT", Long.toString(pid()));
    }

    /** Ends it with no chance to clean up, and waits until it is gone. */
    public void kill() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }

    /** Makes its wall clock jump, within two seconds, to this far from the real one. */
    public void setClockOffset(Duration offset) {
        try {
            Path next = Files.writeString(Path.of(clock + ".next"), String.format("%+d%n", offset.toSeconds()));
            Files.move(next, clock, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        destroy();
        Runtime.getRuntime().removeShutdownHook(reaper);
    }

    private void destroy() {
        kill();
        input.close();
        log.toFile().delete();
        clock.toFile().delete();
        // libfaketime names these for the process, and removes them only at an orderly exit.
        Path.of("/dev/shm", "sem.faketime_sem_" + pid()).toFile().delete();
        Path.of("/dev/shm", "faketime_shm_" + pid()).toFile().delete();
    }

    /** The wrapper fails if a killed process left a semaphore under the id that it is given. The next has another id. */
    private static String fakeTimeLibrary(int attempts) {
        try {
            return run("faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD");
        } catch (IllegalStateException e) {
            if (attempts == 1) {
                throw e;
            }
            return fakeTimeLibrary(attempts - 1);
        }
    }

    private static String run(String... command) {
        try {
            Process tool = new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(tool.getInputStream().readAllBytes(), UTF_8).strip();
            if (tool.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(String.join(" ", command) + " failed: " + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "The kit needs '" + command[0] + "'. On Debian or Ubuntu: apt-get install faketime procps", e);
        }
    }
}
