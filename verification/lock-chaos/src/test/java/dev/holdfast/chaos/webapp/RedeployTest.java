package dev.holdfast.chaos.webapp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A web application on Tomcat brings Holdfast and its store's driver in its own class loader. */
@Tag("long")
class RedeployTest {
    static Stream<Named<Supplier<Deployment>>> stores() {
        return Stream.of(
                Named.of("Redis", RedisServer::start),
                Named.of("etcd", EtcdServer::start),
                Named.of("ZooKeeper", ZooKeeperServer::start),
                Named.of("PostgreSQL", PostgresServer::start),
                Named.of("MariaDB", MariaDbServer::start));
    }

    @ParameterizedTest
    @MethodSource("stores")
    void applicationConnectsAndItsClassLoaderIsCollectedAfterClose(Supplier<Deployment> start, @TempDir Path folder)
            throws Exception {
        try (Deployment store = start.get()) {
            List<String> output = runTomcat(store.url(), folder);
            assertThat(output)
                    .withFailMessage(() -> String.join("\n", output))
                    .containsSubsequence("Response: locked", "Response: locked", "Class loaders left: 0");
        }
    }

    private static List<String> runTomcat(String url, Path folder) throws Exception {
        Map<Boolean, String> byOwner = Stream.of(
                        System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .collect(Collectors.partitioningBy(
                        entry -> Path.of(entry).getFileName().toString().matches("(tomcat-|jakarta\\.annotation).*"),
                        Collectors.joining(File.pathSeparator)));
        Path main = Path.of(TomcatMain.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Path output = folder.resolve("output");
        Process tomcat = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx256m",
                        // As in catalina.sh. Tomcat can then name a thread-local that is left.
                        "--add-opens=java.base/java.lang=ALL-UNNAMED",
                        "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED",
                        // A soft reference is no leak: it goes before memory runs out.
                        "-XX:SoftRefLRUPolicyMSPerMB=0",
                        "-cp",
                        byOwner.get(true) + File.pathSeparator + main,
                        TomcatMain.class.getName(),
                        folder.toString(),
                        url,
                        byOwner.get(false))
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(tomcat.waitFor(3, TimeUnit.MINUTES)).as("finished").isTrue();
            return Files.readAllLines(output);
        } finally {
            tomcat.destroyForcibly();
        }
    }
}
