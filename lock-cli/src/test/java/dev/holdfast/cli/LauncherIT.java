package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The launcher, in a checkout whose {@code mvnw} counts its calls and links to the real jar. */
class LauncherIT {
    @RegisterExtension
    final Cli cli = new Cli();

    private Path checkout;
    private String launcher;

    @BeforeEach
    void checkOut() throws IOException {
        checkout = Files.createDirectory(cli.file("my checkout"));
        Files.createFile(checkout.resolve("pom.xml"));
        for (String module : List.of("api", "redis", "zookeeper", "etcd", "jdbc", "cli")) {
            Files.createDirectories(checkout.resolve("lock-" + module + "/src/main"));
            Files.createFile(checkout.resolve("lock-" + module + "/pom.xml"));
        }
        Files.copy(Path.of("../holdfast"), checkout.resolve("holdfast"), StandardCopyOption.COPY_ATTRIBUTES);
        launcher = Files.createSymbolicLink(cli.file("link"), Path.of("my checkout/holdfast"))
                .toString();
        cli.environment.put("JAVA_HOME", System.getProperty("java.home"));
        cli.environment.put("REAL_JAR", Cli.JAR.toString());
        maven("cat; echo noise; echo built >> builds; cp \"$REAL_JAR\" lock-cli/target/holdfast.jar");
    }

    @AfterEach
    void deleteTheCopy() throws IOException {
        Files.deleteIfExists(checkout.resolve("lock-cli/target/holdfast.jar"));
    }

    @Test
    void ignoresAClassArchiveThatDoesNotFit() throws IOException {
        Path target = Files.createDirectories(checkout.resolve("lock-cli/target"));
        Files.writeString(target.resolve("holdfast.jsa"), "made by another JVM");
        assertThat(cli.exec(launcher, "--version").exits(0).out()).matches("holdfast \\S+\n");
    }

    @Test
    void buildsOnceWhenMissingAndAgainWhenStale() throws IOException {
        Cli.Run other = cli.exec(launcher, "--version");
        Cli.Run run = cli.exec(launcher, "run", "a b", "--url", "mem:", "--", "sh", "-c", "cat > 'here.txt'");
        assertThat(run.input("typed").exits(0).out()).isEmpty();
        assertThat(cli.file("here.txt")).hasContent("typed");
        other.exits(0);
        assertThat(checkout.resolve("builds")).hasContent("built");

        Files.setLastModifiedTime(checkout.resolve("lock-cli/target/holdfast.jar"), FileTime.from(Instant.EPOCH));
        cli.exec(launcher, "--version").exits(0);
        assertThat(checkout.resolve("builds")).hasContent("built\nbuilt");
    }

    @Test
    void neverRunsTheJarOfAFailedOrKilledBuild() throws IOException {
        maven("echo half > lock-cli/target/holdfast.jar; exit 1");
        assertThat(cli.exec(launcher, "--version").exits(70).err()).contains("The build failed");

        maven("echo half > lock-cli/target/holdfast.jar; kill -9 $(readlink lock-cli/target/building)");
        cli.exec(launcher, "--version").exits(137);

        maven("cp \"$REAL_JAR\" lock-cli/target/holdfast.jar");
        assertThat(cli.exec(launcher, "--version").exits(0).out()).startsWith("holdfast ");
    }

    @Test
    void saysWhatToInstallWhenThereIsNoJava() {
        cli.environment.put("JAVA_HOME", cli.file("no-jdk").toString());
        assertThat(cli.exec(launcher, "demo").fails(70)).contains("JDK 25");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.8.0_452", "17.0.15", "24"})
    void saysWhatToInstallWhenJavaIsTooOld(String version) throws IOException {
        Path jdk = Files.createDirectories(cli.file("old jdk/bin")).getParent();
        Files.writeString(jdk.resolve("release"), "JAVA_VERSION=\"" + version + "\"\n");
        Path java = Files.writeString(jdk.resolve("bin/java"), "#!/bin/sh\nexit 1\n");
        assertThat(java.toFile().setExecutable(true)).isTrue();
        cli.environment.put("JAVA_HOME", jdk.toString());
        assertThat(cli.exec(launcher, "demo").fails(70)).contains("too old", "JDK 25");
        assertThat(checkout.resolve("builds")).doesNotExist();
    }

    private void maven(String script) throws IOException {
        Path mvnw = Files.writeString(checkout.resolve("mvnw"), "#!/bin/sh\n" + script + "\n");
        assertThat(mvnw.toFile().setExecutable(true)).isTrue();
    }
}
