package dev.holdfast.testbed;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Finds a server's executable. */
public final class Program {
    private static final List<String> SYSTEM_DIRECTORIES = List.of("/usr/sbin", "/usr/local/sbin", "/usr/libexec");

    private Program() {}

    /**
     * Returns the file that the system property {@code testbed.<name>} points at, or else the first of the
     * name and its alternatives that is on the {@code PATH} or in a system directory.
     *
     * @param debianPackage what the error tells the user to install
     * @param alternatives other names, or absolute paths
     * @throws IllegalStateException if there is none
     */
    public static Path find(String name, String debianPackage, String... alternatives) {
        String property = "testbed." + name;
        String chosen = System.getProperty(property);
        if (chosen != null) {
            if (!isProgram(Path.of(chosen))) {
                throw new IllegalStateException("-D" + property + "=" + chosen + " is not an executable file");
            }
            return Path.of(chosen).toAbsolutePath();
        }
        return Stream.concat(Stream.of(name), Stream.of(alternatives))
                .flatMap(candidate -> directories().map(directory -> directory.resolve(candidate)))
                .filter(Program::isProgram)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(name + " is not installed. Run: sudo apt-get install "
                        + debianPackage + " (or name the executable with -D" + property + "=<file>)"));
    }

    private static Stream<Path> directories() {
        String path = System.getenv().getOrDefault("PATH", "");
        return Stream.concat(Stream.of(path.split(File.pathSeparator)), SYSTEM_DIRECTORIES.stream())
                .map(directory -> Path.of(directory).toAbsolutePath());
    }

    private static boolean isProgram(Path file) {
        return Files.isRegularFile(file) && Files.isExecutable(file);
    }
}
