package dev.holdfast.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testbed.EtcdServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class EtcdModulePathTest {
    private static final String MAIN = """
            package app;

            public class Main {
                public static void main(String[] arguments) throws Exception {
                    try (var client = dev.holdfast.LockClient.connect(arguments[0]);
                            var hold = client.lock("modular").acquire(java.time.Duration.ofMinutes(1))) {
                        System.out.println("valid: " + hold.isValid());
                    }
                }
            }
            """;

    @Test
    @Timeout(120)
    void aModuleThatRequiresOnlyTheApiTakesALockAndExits(@TempDir Path directory) throws Exception {
        String modules = String.join(
                File.pathSeparator,
                Files.readString(Path.of("target", "runtime.path")),
                Path.of("target", "classes").toString());
        Path annotations = Path.of(NullMarked.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Path info = Files.writeString(directory.resolve("module-info.java"), "module app { requires dev.holdfast; }");
        Path main = Files.writeString(directory.resolve("Main.java"), MAIN);
        String out = directory.resolve("out").toString();
        String[] javac = {"-p", modules + File.pathSeparator + annotations, "-d", out, info.toString(), main.toString()
        };
        assertThat(ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, javac))
                .isZero();

        try (EtcdServer server = EtcdServer.start()) {
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            Process app = new ProcessBuilder(
                            java, "-p", modules + File.pathSeparator + out, "-m", "app/app.Main", server.url())
                    .redirectErrorStream(true)
                    .start();
            assertThat(new String(app.getInputStream().readAllBytes(), UTF_8)).contains("valid: true");
            assertThat(app.waitFor()).isZero();
        }
    }
}
