package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LocalProcessTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @Test
    void aMissingProgramNamesTheCommandThatInstallsIt() {
        assertThatThrownBy(() -> Program.find("holdfast-absent", "absent-server"))
                .hasMessageContaining("sudo apt-get install absent-server")
                .hasMessageContaining("-Dtestbed.holdfast-absent=");
    }

    @Test
    void aServerThatCannotStartShowsItsLog() {
        assertThatThrownBy(() -> RedisServer.start("--no-such-setting", "1"))
                .hasMessageContaining("ended before")
                .hasMessageContaining("no-such-setting");
    }

    @Test
    void pausingReachesChildProcesses() throws IOException {
        try (LocalProcess server = new LocalProcess("family")) {
            server.command("sh", "-c", "sleep 600 & echo ready; wait")
                    .readyWhenLogged("ready")
                    .start();
            List<ProcessHandle> children = children(server.pid());
            Path status = Path.of("/proc", String.valueOf(children.get(0).pid()), "status");
            server.pause();
            await().atMost(PATIENCE).until(() -> Files.readString(status).contains("(stopped)"));
            server.resume();
            assertThat(Files.readString(status)).doesNotContain("(stopped)");
            server.kill();
            assertThat(children).noneMatch(LocalProcessTest::isRunning);
        }
    }

    @Test
    void aPausedServerEndsWithAJvmThatIsKilled() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process jvm = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), Owner.class.getName())
                .redirectErrorStream(true)
                .start();
        try (BufferedReader output = jvm.inputReader(UTF_8)) {
            Path directory = Path.of(output.readLine());
            assertThat(directory).isDirectory();
            List<ProcessHandle> family = children(jvm.pid());
            assertThat(family).hasSizeGreaterThan(4);

            jvm.toHandle().destroyForcibly();

            await().atMost(PATIENCE).until(() -> family.stream().noneMatch(LocalProcessTest::isRunning));
            assertThat(directory).doesNotExist();
        } finally {
            jvm.destroyForcibly();
        }
    }

    private static List<ProcessHandle> children(long pid) {
        return ProcessHandle.of(pid).orElseThrow().descendants().toList();
    }

    private static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    static final class Owner {
        private Owner() {}

        public static void main(String[] arguments) throws IOException {
            LocalProcess server = PostgresServer.process();
            server.start();
            server.pause();
            System.out.println(server.directory());
            System.in.transferTo(System.out);
        }
    }
}
