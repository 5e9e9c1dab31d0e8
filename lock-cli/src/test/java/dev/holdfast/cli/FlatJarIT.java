package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testbed.Deployment;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FlatJarIT {
    private static final Map<Store, String> CLIENTS = Map.of(
            Store.REDIS, " org.redisson.client.",
            Store.ZOOKEEPER, " org.apache.zookeeper.",
            Store.ETCD, " io.etcd.jetcd.",
            Store.MARIADB, " com.mysql.cj.protocol.",
            Store.POSTGRES, " org.postgresql.core.");

    @RegisterExtension
    final Cli cli = new Cli();

    @Test
    void worksOnAClassPathWithEveryBackend() {
        assertThat(cli.java("-cp", Cli.JAR.toString(), "dev.holdfast.cli.Main", "backends")
                        .exits(0)
                        .out())
                .containsPattern("redis +best-effort +fair,semaphore")
                .containsPattern("redlock +quorum +-")
                .containsPattern("zookeeper +consensus")
                .containsPattern("etcd +consensus")
                .containsPattern("durable .*jdbc");
    }

    @Test
    void startsFromTheClassArchiveThatTheBuildMade() {
        String archive = "-XX:SharedArchiveFile=" + Cli.JAR.resolveSibling("holdfast.jsa");
        assertThat(cli.java(archive, "-Xlog:class+load", "-jar", Cli.JAR.toString(), "backends")
                        .exits(0)
                        .out())
                .contains("dev.holdfast.LockClient source: shared objects file (top)");
    }

    @ParameterizedTest
    @EnumSource
    void locksOnEveryServerQuietlyAndLoadsNoOtherClient(Store store) {
        try (Deployment server = store.start()) {
            cli.environment.put("HOLDFAST_URL", server.url());
            Cli.Run run = cli.java(
                    "-Xlog:class+load:file=classes", "-jar", Cli.JAR.toString(), "run", "job", "--", "echo", "ran");
            assertThat(run.exits(0).out()).isEqualTo("ran\n");
            assertThat(run.notes()).isEmpty();
            String loaded = Cli.read(cli.file("classes"));
            assertThat(CLIENTS.keySet().stream().filter(other -> loaded.contains(CLIENTS.get(other))))
                    .containsExactly(store);
            assertThat(cli.run("doctor").exits(0).notes()).isEmpty();
        }
    }

    @Test
    void carriesTheLicenceOfEveryLibrary() throws IOException {
        try (JarFile jar = new JarFile(Cli.JAR.toFile())) {
            String index = text(jar, "META-INF/third-party/README.txt");
            List<String> groups = text(jar, "META-INF/third-party/VERSIONS.txt")
                    .lines()
                    .filter(line -> line.contains(":jar:"))
                    .map(line -> line.strip().split(":", -1)[0])
                    .toList();
            assertThat(groups)
                    .contains("org.redisson")
                    .allSatisfy(group -> assertThat(index.split("\\s+", -1)).contains(group));
            assertThat(index).contains("Universal FOSS Exception");
            assertThat(text(jar, "META-INF/LICENSE")).contains("Apache License");
            assertThat(text(jar, "META-INF/third-party/mysql-connector-j-jar/LICENSE"))
                    .contains("GNU GENERAL PUBLIC");
            assertThat(jar.stream().map(ZipEntry::getName)).noneMatch(name -> name.contains("testbed"));
        }
    }

    private static String text(JarFile jar, String name) throws IOException {
        assertThat(jar.getEntry(name)).as(name).isNotNull();
        return new String(jar.getInputStream(jar.getEntry(name)).readAllBytes(), UTF_8);
    }
}
