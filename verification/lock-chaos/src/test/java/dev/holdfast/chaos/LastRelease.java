package dev.holdfast.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The last release's command-line jar, which has every backend. It is built from the repository's history, once. */
final class LastRelease {
    private static final String COMMIT = "9123ab6758454fac5f843a4b8e65009290d86e25";
    private static final Path REPOSITORY = Path.of("../..").toAbsolutePath().normalize();
    private static final Path DIRECTORY = Path.of("target", "release-" + COMMIT).toAbsolutePath();

    private LastRelease() {}

    static synchronized Path jar() throws IOException, InterruptedException {
        Path jar = DIRECTORY.resolve("holdfast.jar");
        if (!Files.exists(jar)) {
            Path source = Files.createDirectories(DIRECTORY.resolve("source"));
            String archive = DIRECTORY.resolve("source.tar").toString();
            run(
                    "Cannot read the last release from Git. A shallow clone needs 'git fetch --unshallow'",
                    REPOSITORY,
                    List.of("git", "archive", "--output", archive, COMMIT));
            run("Cannot unpack the last release", source, List.of("tar", "-xf", archive));
            String maven = REPOSITORY.resolve("mvnw").toString();
            run(
                    "Cannot build the last release",
                    source,
                    List.of(maven, "-B", "-ntp", "-q", "-Dmaven.test.skip", "-pl", "lock-cli", "-am", "package"));
            Files.move(source.resolve("lock-cli/target/holdfast.jar"), jar, StandardCopyOption.ATOMIC_MOVE);
        }
        return jar;
    }

    private static void run(String failure, Path directory, List<String> command)
            throws IOException, InterruptedException {
        Path log = DIRECTORY.resolve("build.log");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process process = builder.start();
        try {
            if (!process.waitFor(20, TimeUnit.MINUTES) || process.exitValue() != 0) {
                throw new IllegalStateException(failure + ". " + command + " wrote:\n" + Files.readString(log));
            }
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }
}
