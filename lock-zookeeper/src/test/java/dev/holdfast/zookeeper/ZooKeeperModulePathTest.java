package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.testbed.ZooKeeperServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ZooKeeperModulePathTest {
    private static final String MAIN = """
            package app;

            public class Main {
                public static void main(String[] arguments) throws Exception {
                    try (var locks = dev.holdfast.LockClient.connect(arguments[0]);
                            var hold = locks.lock("modular").acquire(java.time.Duration.ofMinutes(1))) {
                        var backend = ModuleLayer.boot().findModule("dev.holdfast.zookeeper");
                        System.out.println(backend.orElseThrow() + " " + hold.isValid());
                    }
                }
            }
            """;

    @Test
    @Timeout(120)
    void theBackendIsFoundAsAModuleWithItsLibrariesOnTheClassPath(@TempDir Path directory) throws Exception {
        String jar = directory.resolve("dev.holdfast.zookeeper.jar").toString();
        String app = directory.resolve("app").toString();
        String api = home(LockClient.class) + File.pathSeparator + home(Nullable.class);
        Path info = Files.writeString(directory.resolve("module-info.java"), "module app { requires dev.holdfast; }");
        Path main = Files.writeString(directory.resolve("Main.java"), MAIN);
        run("jar", "-c", "-f", jar, "-C", home(ZooKeeperBackend.class), ".");
        run("javac", "-p", api, "-d", app, info.toString(), main.toString());
        String libraries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry ->
                        new File(entry).getName().matches("(curator|zookeeper|guava|failureaccess|netty|slf4j)-.*"))
                .collect(Collectors.joining(File.pathSeparator));

        try (ZooKeeperServer server = ZooKeeperServer.start()) {
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            String modules = String.join(File.pathSeparator, api, jar, app);
            Process child = new ProcessBuilder(
                            java, "-p", modules, "-cp", libraries, "-m", "app/app.Main", server.url() + "?timeout=20s")
                    .redirectErrorStream(true)
                    .start();
            assertThat(new String(child.getInputStream().readAllBytes(), UTF_8))
                    .contains("module dev.holdfast.zookeeper true");
            assertThat(child.waitFor()).isZero();
        }
    }

    private static String home(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString();
    }

    private static void run(String tool, String... arguments) {
        assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }
}
