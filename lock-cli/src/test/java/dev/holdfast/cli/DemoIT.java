package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.testbed.Deployment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DemoIT {
    @RegisterExtension
    final Cli cli = new Cli();

    @Test
    void copyOfTheJarPlaysTheDemoAloneAndLeavesNothingBehind() throws IOException {
        Path copy = Files.copy(Cli.JAR, cli.file("copy.jar"));
        Path temporary = Files.createDirectory(cli.file("tmp"));
        cli.environment.put("HOLDFAST_URL", "nosuch://the-demo-must-not-read-this");
        Cli.Run demo = cli.java("-Djava.io.tmpdir=" + temporary, "-jar", "copy.jar", "demo");
        List<ProcessHandle> shops = shops(demo);

        assertPlayed(demo);
        assertThat(demo.out()).contains("embedded");
        assertThat(shops).hasSize(4).noneMatch(ProcessHandle::isAlive);
        assertThat(temporary).isEmptyDirectory();
        Files.delete(copy);
    }

    @Test
    void demoFailsWhenAShopDiesUnplanned() {
        Cli.Run demo = cli.start("demo");
        List<ProcessHandle> shops = shops(demo);
        shops.get(3).destroyForcibly();
        assertThat(demo.exits(1).out()).doesNotContain("passed");
        assertThat(demo.err()).contains("shop 4 has exited");
        assertThat(shops).noneMatch(ProcessHandle::isAlive);
    }

    @Tag("long")
    @ParameterizedTest
    @EnumSource
    void playsOnEveryServer(Store store) {
        try (Deployment server = store.start()) {
            assertPlayed(cli.start("demo", "--url", server.url()));
        }
    }

    @Test
    void sellsItsStockAcrossALiveMove() {
        try (Deployment redis = Store.REDIS.start();
                Deployment etcd = Store.ETCD.start()) {
            assertThat(cli.run("demo", "--url", redis.url(), "--migrate-to", etcd.url())
                            .exits(0)
                            .out())
                    .contains("[ok] a cutover is refused", "Sold 50 of 50", "All 5 checks passed");
            try (LockClient application = LockClient.connect(redis.url())) {
                assertThat(application.lock("not sealed").tryAcquire()).hasValueSatisfying(hold -> hold.close());
            }
        }
    }

    private static List<ProcessHandle> shops(Cli.Run demo) {
        var line = Pattern.compile("pids (.*)")
                .matcher(demo.awaitOutput("Shops: pids").out());
        assertThat(line.find()).isTrue();
        return Pattern.compile(", ")
                .splitAsStream(line.group(1))
                .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow())
                .toList();
    }

    private static void assertPlayed(Cli.Run demo) {
        assertThat(demo.exits(0).out())
                .containsSubsequence(
                        "local to each JVM",
                        "Under Holdfast",
                        "Sold 50 of 50; 150 buyers",
                        "SIGKILL",
                        "takes over",
                        "SIGSTOP",
                        "[ok] the stock file refuses the write",
                        "All 9 checks passed")
                .doesNotContain("FAILED", "testbed-secret");
        assertThat(demo.notes()).isEmpty();
    }
}
