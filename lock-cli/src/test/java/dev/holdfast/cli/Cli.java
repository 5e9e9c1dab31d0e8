package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs the flat jar as real processes, in a folder of the test's own, and ends what a test leaves running. */
final class Cli implements BeforeEachCallback, AfterEachCallback {
    static final Path JAR = Path.of("target/holdfast.jar").toAbsolutePath();
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    final Map<String, String> environment = new HashMap<>();
    private final List<Process> started = new ArrayList<>();
    private Path folder;

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        folder = Files.createTempDirectory(JAR.getParent(), "work dir ");
    }

    @Override
    public void afterEach(ExtensionContext context) {
        for (Process process : started) {
            Stream.concat(process.descendants(), Stream.of(process.toHandle()))
                    .toList()
                    .forEach(ProcessHandle::destroyForcibly);
        }
    }

    static void eventually(Callable<Boolean> condition) {
        await().atMost(PATIENCE).pollInterval(Duration.ofMillis(20)).until(condition);
    }

    /** A file in the commands' working directory. */
    Path file(String name) {
        return folder.resolve(name);
    }

    Run run(String... args) {
        return start(args).awaitExit();
    }

    Run start(String... args) {
        return java(Stream.concat(Stream.of("-jar", JAR.toString()), Stream.of(args))
                .toArray(String[]::new));
    }

    /** With the launcher's options for a quick start. None of them silences a warning. */
    Run java(String... args) {
        return exec(Stream.concat(Stream.of(JAVA, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), Stream.of(args))
                .toArray(String[]::new));
    }

    Run exec(String... command) {
        Path out = file(started.size() + ".out");
        Path err = file(started.size() + ".err");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().keySet().removeIf(key -> key.startsWith("HOLDFAST_") || key.endsWith("_OPTIONS"));
        builder.environment().remove("JAVA_TOOL_OPTIONS");
        builder.environment().putAll(environment);
        try {
            Process process = builder.start();
            started.add(process);
            return new Run(process, out, err);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String read(Path file) {
        try {
            return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One process, running or ended. */
    record Run(Process process, Path outFile, Path errFile) {
        String out() {
            return read(outFile);
        }

        String err() {
            return read(errFile);
        }

        Run input(String text) throws IOException {
            try (OutputStream in = process.getOutputStream()) {
                in.write(text.getBytes(UTF_8));
            }
            return this;
        }

        Run awaitOutput(String text) {
            eventually(() -> !process.isAlive() || (out() + err()).contains(text));
            assertThat(out() + err()).contains(text);
            return this;
        }

        Run awaitExit() {
            process.onExit()
                    .completeOnTimeout(process, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
            assertThat(process.isAlive())
                    .as("still running: %s%s", out(), err())
                    .isFalse();
            return this;
        }

        Run exits(int code) {
            assertThat(awaitExit().process.exitValue()).as("%s%s", out(), err()).isEqualTo(code);
            return this;
        }

        /** Checks for a failure that is told in one line, and returns that line. Progress may come before it. */
        String fails(int code) {
            assertThat(exits(code).out()).isEmpty();
            assertThat(notes()).hasSize(1).allMatch(line -> line.startsWith("holdfast: "));
            return notes().get(0);
        }

        /** Standard error, less the progress that a loaded machine brings out. */
        List<String> notes() {
            return err().lines()
                    .filter(line -> !line.matches("holdfast: .* \\([\\dm.]+s\\)"))
                    .toList();
        }
    }
}
