package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One run of a server under {@code supervise.sh}, which ends it when this JVM ends, however that happens. */
final class Supervisor {
    private static final String SCRIPT = Unchecked.resource("supervise.sh");

    private final Process shell;
    private final BufferedReader replies;
    private final Writer orders;
    private final Optional<ProcessHandle> server;

    Supervisor(Path directory, String lastSignal, List<String> command, Map<String, String> environment)
            throws IOException {
        List<String> line = new ArrayList<>(List.of("sh", "-c", SCRIPT, "supervise", directory.toString(), lastSignal));
        line.addAll(command);
        ProcessBuilder builder =
                new ProcessBuilder(line).directory(directory.toFile()).redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().putAll(environment);
        shell = builder.start();
        replies = shell.inputReader(UTF_8);
        orders = shell.outputWriter(UTF_8);
        server = ProcessHandle.of(Long.parseLong(replies.readLine()));
    }

    boolean isRunning() {
        return server.filter(ProcessHandle::isAlive).isPresent();
    }

    long pid() {
        return server.orElseThrow().pid();
    }

    /** Stops the server first, so that it starts no child between the listing and the signal. */
    void pause() throws IOException {
        signal("STOP", server.stream().toList());
        signal("STOP", family());
    }

    void resume() throws IOException {
        signal("CONT", family());
    }

    /** Kills the server and its children, and leaves the directory. */
    void kill() throws IOException, InterruptedException {
        pause();
        List<ProcessHandle> family = family();
        signal("KILL", family);
        orders.write("LEAVE\n");
        end();
        // A dead orphan stays listed, with no command, until init collects it, which a container's init may never do.
        while (family.stream().anyMatch(p -> p.isAlive() && p.info().command().isPresent())) {
            Thread.sleep(5);
        }
    }

    /** Ends the server just as this JVM's death would. */
    void end() throws IOException, InterruptedException {
        orders.close();
        if (!shell.waitFor(60, TimeUnit.SECONDS)) {
            family().forEach(ProcessHandle::destroyForcibly);
            shell.waitFor();
        }
    }

    private List<ProcessHandle> family() {
        return server.stream()
                .flatMap(parent -> Stream.concat(parent.descendants(), Stream.of(parent)))
                .toList();
    }

    private void signal(String signal, List<ProcessHandle> processes) throws IOException {
        if (isRunning()) {
            orders.write(processes.stream().map(p -> " " + p.pid()).collect(joining("", signal, "\n")));
            orders.flush();
            replies.readLine();
        }
    }
}
