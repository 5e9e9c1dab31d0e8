package dev.holdfast.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.springframework.util.FileSystemUtils;

/** A stranger's machine: a folder with a space in its name, a repository with one release, and a Maven of its own. */
final class Outside {
    static final String VERSION = System.getProperty("consumer.version");
    static final Path CHECKOUT = Path.of("../..").toAbsolutePath().normalize();
    static final Path HOME = Path.of("target", "a stranger").toAbsolutePath();
    static final Path REPOSITORY = HOME.resolve("repository");
    static final Path RELEASE = HOME.resolve("release");

    /** Takes all that this Maven writes. The build's own cache stands behind it, and is only read. */
    static final Path CACHE = Path.of("target", "cache").toAbsolutePath();

    private static final Path SETTINGS = HOME.resolve("settings.xml");
    private static boolean released;

    private Outside() {}

    /** Runs the release command of CONTRIBUTING.md on a copy of the checkout, once. */
    static synchronized void release() throws Exception {
        if (released) {
            return;
        }
        FileSystemUtils.deleteRecursively(HOME);
        FileSystemUtils.deleteRecursively(CACHE.resolve("dev/holdfast"));
        Files.createDirectories(HOME.resolve(".mvn")); // or Maven would find the checkout's
        Files.writeString(SETTINGS, """
                <settings>
                  <profiles><profile><id>holdfast</id><repositories><repository>
                    <id>holdfast</id>
                    <url>%s</url>
                    <releases><checksumPolicy>fail</checksumPolicy></releases>
                    <snapshots><checksumPolicy>fail</checksumPolicy><updatePolicy>always</updatePolicy></snapshots>
                  </repository></repositories></profile></profiles>
                  <activeProfiles><activeProfile>holdfast</activeProfile></activeProfiles>
                </settings>
                """.formatted(REPOSITORY.toUri()));
        copySources(CHECKOUT, RELEASE);
        maven(
                RELEASE,
                "-T2",
                "-Prelease",
                "-Dmaven.test.skip",
                "-Dmaven.install.skip",
                "-DaltDeploymentRepository=staging::" + REPOSITORY.toUri(),
                "deploy");
        released = true;
    }

    static String maven(Path project, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("consumer.maven"), "bin", "mvn").toString(),
                "-B",
                "-ntp",
                "--global-settings=" + SETTINGS,
                "-Dmaven.repo.local=" + CACHE,
                "-Dmaven.repo.local.tail=" + System.getProperty("consumer.cache")));
        command.addAll(List.of(arguments));
        return run(project, command);
    }

    /** Returns the output of a command, which must succeed. */
    static String run(Path directory, List<String> command) throws Exception {
        Path log = Files.createTempFile(HOME, directory.getFileName() + "-", ".log");
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().keySet().removeIf(key -> key.matches("HOLDFAST_.*|MAVEN_(ARGS|BASEDIR|PROJECTBASEDIR)"));
        Process process =
                builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        try {
            boolean succeeded = process.waitFor(15, TimeUnit.MINUTES) && process.exitValue() == 0;
            String output = Files.readString(log);
            assertThat(succeeded)
                    .withFailMessage("%s failed in %s:%n%s", command.get(0), directory, output)
                    .isTrue();
            return output;
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    static void copySources(Path from, Path to) throws IOException {
        Files.walkFileTree(from, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes unused) throws IOException {
                Path relative = from.relativize(directory);
                if (Set.of("target", ".git").contains(relative.getFileName().toString())) {
                    return FileVisitResult.SKIP_SUBTREE;
                }
                Files.createDirectories(to.resolve(relative));
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes unused) throws IOException {
                Files.copy(file, to.resolve(from.relativize(file)));
                return FileVisitResult.CONTINUE;
            }
        });
    }
}
