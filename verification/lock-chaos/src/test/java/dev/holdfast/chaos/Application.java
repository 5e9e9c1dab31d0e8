package dev.holdfast.chaos;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.tck.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** An application in a child JVM, on this release of Holdfast or the last. It obeys {@link ApplicationMain}'s commands. */
final class Application implements AutoCloseable {
    enum Release {
        LAST,
        THIS
    }

    final Release release;

    private final ChildJvm jvm;

    private Application(Release release, Map<String, String> keys, List<String> options) {
        this.release = release;
        this.jvm = ChildJvm.start(ApplicationMain.class, keys, options, false);
    }

    /** Starts the JVM. Its client connects on the command {@code connect}. */
    static Application start(Release release, Map<String, String> keys) throws Exception {
        if (release == Release.THIS) {
            return new Application(release, keys, List.of());
        }
        String classPath = Stream.of(LastRelease.jar(), sourceOf(ApplicationMain.class), sourceOf(ChildJvm.class))
                .map(Path::toString)
                .collect(joining(File.pathSeparator));
        Application last = new Application(release, keys, List.of("-cp", classPath));
        assertThat(last.ask("source")).isEqualTo(LastRelease.jar().toString());
        return last;
    }

    /** Returns the answer to a command, or throws an {@link IllegalStateException} that quotes its exception. */
    String ask(Object... command) throws IOException {
        jvm.send(Stream.of(command).map(String::valueOf).collect(joining("\t")));
        // The JVM itself may print here too.
        for (String line = jvm.output().readLine();
                line != null;
                line = jvm.output().readLine()) {
            if (line.startsWith(ApplicationMain.ANSWER)) {
                return line.substring(ApplicationMain.ANSWER.length());
            }
            if (line.startsWith(ApplicationMain.FAILURE)) {
                throw new IllegalStateException(this + ", on " + List.of(command) + ", " + line + "\n" + jvm.log());
            }
        }
        throw new AssertionError(this + " ended:\n" + jvm.log());
    }

    boolean test(Object... command) throws IOException {
        return Boolean.parseBoolean(ask(command));
    }

    /** Takes a lock and keeps it, and returns the token. */
    long take(String name, String kind) throws IOException {
        ask("queue", name, kind);
        return token(name);
    }

    /** Waits for the grant of a lock that it has queued for. */
    long token(String name) throws IOException {
        return Long.parseLong(ask("token", name));
    }

    @Override
    public void close() {
        jvm.close();
    }

    @Override
    public String toString() {
        return release == Release.LAST ? "the last release" : "this release";
    }

    private static Path sourceOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
