package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A server that runs as a process on this machine, with a free port and a temporary working directory. It ends with
 * this JVM, even one that is killed.
 *
 * <pre>{@code
 * LocalProcess server = new LocalProcess("cache");
 * server.command(Program.find("redis-server", "redis-server"), "--port", server.port()).start();
 * }</pre>
 */
public final class LocalProcess implements Node {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int NOBODY = 65_534;
    private static final int LOG_TAIL = 4000;

    private final String name;
    private final int port = Ports.free();
    private final Path directory;
    private final List<String> command = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>(Map.of("LC_ALL", "C"));
    private BooleanSupplier ready = () -> Ports.accepts(port);
    private String lastSignal = "KILL";
    private boolean dropsRoot;
    private int logStart;
    private volatile @Nullable Supervisor run;

    /** Reserves a port and creates the directory. The name appears in errors. */
    public LocalProcess(String name) {
        this.name = name;
        this.directory = Unchecked.get(() -> Files.createTempDirectory("holdfast-" + name + "-"));
    }

    /** Appends words to the command, each as its {@code toString()}. They count from the next start. */
    public LocalProcess command(Object... words) {
        Stream.of(words).map(Object::toString).forEach(command::add);
        return this;
    }

    /** Appends arguments to the command. */
    public LocalProcess arguments(String... arguments) {
        command.addAll(List.of(arguments));
        return this;
    }

    /** Sets an environment variable. */
    public LocalProcess environment(String variable, String value) {
        environment.put(variable, value);
        return this;
    }

    /** Replaces the test for readiness, which by default is that the port accepts connections. */
    public LocalProcess readyWhen(BooleanSupplier condition) {
        ready = condition;
        return this;
    }

    /** Makes the server ready once it has written this text since its latest start. */
    public LocalProcess readyWhenLogged(String text) {
        return readyWhen(() -> log().indexOf(text, logStart) >= 0);
    }

    /** Replaces {@code KILL} as the signal that {@link #close} sends, for a server that must tidy up. */
    public LocalProcess closeWith(String signal) {
        lastSignal = signal;
        return this;
    }

    /** If this JVM runs as root, runs the commands as {@code nobody}, who is given the files in the directory. */
    public LocalProcess unprivileged() {
        dropsRoot =
                Unchecked.get(() -> Files.getAttribute(directory, "unix:uid")).equals(0) || dropsRoot;
        return this;
    }

    @Override
    public int port() {
        return port;
    }

    /** Returns the working directory. */
    public Path directory() {
        return directory;
    }

    /** Writes a file in the directory that only the server's user can read, and returns its path. */
    public Path write(String fileName, String text) {
        Path file = directory.resolve(fileName);
        Unchecked.run(() -> Files.setPosixFilePermissions(
                Files.writeString(file, text), PosixFilePermissions.fromString("rw-------")));
        return file;
    }

    /** Copies a text file, such as a key, into the directory as {@link #write} does. */
    public Path copy(Path file) {
        return write(String.valueOf(file.getFileName()), Unchecked.get(() -> Files.readString(file)));
    }

    /** Runs another command to its end, as the server's user and in its directory. Closes this node if it fails. */
    public LocalProcess prepare(Object... words) {
        List<String> line = Stream.of(words).map(Object::toString).toList();
        ProcessBuilder builder = new ProcessBuilder(Unchecked.get(() -> asServerUser(line)))
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile().toFile()));
        builder.environment().putAll(environment);
        Process step = Unchecked.get(builder::start);
        if (!Unchecked.get(() -> step.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)) || step.exitValue() != 0) {
            step.descendants().forEach(ProcessHandle::destroyForcibly);
            step.destroyForcibly();
            IllegalStateException failure = failure("could not be prepared by " + line.get(0));
            close();
            throw failure;
        }
        return this;
    }

    @Override
    public void start() {
        launch();
        awaitReady();
    }

    /** Starts the server without waiting, as the members of a group that needs a quorum must be. */
    public synchronized void launch() {
        if (!isRunning()) {
            kill();
            logStart = log().length();
            run = Unchecked.get(() -> new Supervisor(directory, lastSignal, asServerUser(command), environment));
        }
    }

    /** Waits until the server is ready. */
    public void awaitReady() {
        await("become ready", ready);
    }

    /** Waits for a condition. Fails, with the end of the log, if the server ends or two minutes pass. */
    public void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (!isRunning()) {
                throw failure("ended before it could " + what);
            }
            if (System.nanoTime() - deadline > 0) {
                throw failure("did not " + what + " in " + PATIENCE.toSeconds() + " s");
            }
            Unchecked.run(() -> Thread.sleep(20));
        }
    }

    /** Returns whether the process exists, paused or not. */
    public boolean isRunning() {
        Supervisor current = run;
        return current != null && current.isRunning();
    }

    /** Returns the id of the running process. */
    public long pid() {
        return running().pid();
    }

    /** Returns all that the server has written to its standard output and error. */
    public String log() {
        return Files.exists(logFile()) ? new String(Unchecked.get(() -> Files.readAllBytes(logFile())), UTF_8) : "";
    }

    @Override
    public synchronized void kill() {
        if (run != null) {
            Unchecked.run(run::kill);
            run = null;
        }
    }

    @Override
    public synchronized void pause() {
        Unchecked.run(running()::pause);
    }

    @Override
    public synchronized void resume() {
        if (run != null) {
            Unchecked.run(run::resume);
        }
    }

    @Override
    public synchronized void close() {
        if (run != null) {
            Unchecked.run(run::end);
            run = null;
        }
        if (Files.exists(directory)) {
            Unchecked.run(() -> {
                for (Path file : files()) {
                    Files.delete(file);
                }
            });
        }
    }

    @Override
    public String toString() {
        return name + " on " + address();
    }

    private Supervisor running() {
        return Objects.requireNonNull(run, () -> this + " is not running");
    }

    private List<String> asServerUser(List<String> line) throws IOException {
        if (!dropsRoot) {
            return line;
        }
        for (Path file : files()) {
            Files.setAttribute(file, "unix:uid", NOBODY);
        }
        String setpriv = Program.find("setpriv", "util-linux").toString();
        return Stream.concat(
                        Stream.of(setpriv, "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"), line.stream())
                .toList();
    }

    /** Lists the directory's contents, each before its parent, and last the directory itself. */
    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.sorted(Comparator.reverseOrder()).toList();
        }
    }

    private Path logFile() {
        return directory.resolve("server.log");
    }

    private IllegalStateException failure(String what) {
        String log = log();
        return new IllegalStateException(
                this + " " + what + ". Its log ends:\n" + log.substring(Math.max(0, log.length() - LOG_TAIL)));
    }
}
