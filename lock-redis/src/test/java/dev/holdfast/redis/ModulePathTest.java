package dev.holdfast.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testbed.RedisServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ModulePathTest {
    @Test
    @Timeout(120)
    void theApiModuleFindsTheBackendAndAnOpenClientLetsTheJvmEnd(@TempDir Path directory) throws Exception {
        Path program = Files.writeString(directory.resolve("Take.java"), """
                public class Take {
                    public static void main(String[] url) {
                        var hold = dev.holdfast.LockClient.connect(url[0]).lock("a").tryAcquire().orElseThrow();
                        System.out.println(hold.getClass().getModule() + " holds: " + hold.isValid());
                    }
                }
                """);
        String modules = "target/classes" + File.pathSeparator + Files.readString(Path.of("target/runtime.path"));
        String java = ProcessHandle.current().info().command().orElseThrow();
        try (RedisServer server = RedisServer.start()) {
            Process child = new ProcessBuilder(
                            java,
                            "-p",
                            modules,
                            "--add-modules",
                            "dev.holdfast",
                            program.toString(),
                            server.url() + "&timeout=30s")
                    .redirectErrorStream(true)
                    .start();
            assertThat(new String(child.getInputStream().readAllBytes(), UTF_8))
                    .contains("module dev.holdfast holds: true");
        }
    }
}
