package dev.holdfast.consumer;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Applications that import the BOM take real locks. */
@Tag("long")
class ConsumerIT {
    private static final List<String> ALL = List.of("redis", "etcd", "zookeeper", "jdbc");
    private static final List<Project> PROJECTS = List.of(
            new Project("redis", List.of("redis"), ""),
            new Project("zookeeper", List.of("zookeeper"), ""),
            new Project("etcd", List.of("etcd"), ""),
            new Project("jdbc", List.of("jdbc"), ""),
            new Project("all", ALL, ""),
            new Project("all-reversed", List.of("jdbc", "zookeeper", "etcd", "redis"), ""),
            new Project("boot", ALL, bootVersion()),
            new Project("boot-etcd", List.of("etcd"), bootVersion()));

    /** The jars that only this backend has a use for. */
    private static final Map<String, String> CLIENTS = Map.of(
            "redis", "(lock-redis|redisson)-.*",
            "zookeeper", "(lock-zookeeper|curator|zookeeper)-.*",
            "etcd", "(lock-etcd|jetcd|grpc|vertx)-.*",
            "jdbc", "(lock-jdbc|HikariCP|postgresql|mysql)-.*");

    private static final Map<Deployment, String> BACKEND_BY_SERVER = new HashMap<>();

    @BeforeAll
    static void start() throws Exception {
        Outside.release();
        Project.build(PROJECTS);
        BACKEND_BY_SERVER.put(RedisServer.start(), "redis");
        BACKEND_BY_SERVER.put(ZooKeeperServer.start(), "zookeeper");
        BACKEND_BY_SERVER.put(EtcdServer.start(), "etcd");
        BACKEND_BY_SERVER.put(PostgresServer.start(), "jdbc");
        BACKEND_BY_SERVER.put(MariaDbServer.start(), "jdbc");
    }

    @AfterAll
    static void stop() {
        BACKEND_BY_SERVER.keySet().forEach(Deployment::close);
    }

    @ParameterizedTest
    @FieldSource("PROJECTS")
    void getsOnlyWhatItNeedsFromThisRelease(Project project) throws Exception {
        List<String> jars = project.jars().stream().map(ConsumerIT::name).toList();
        CLIENTS.forEach((backend, client) -> assertThat(jars.stream().anyMatch(jar -> jar.matches(client)))
                .as("the client of %s is among %s", backend, jars)
                .isEqualTo(project.backends().contains(backend)));
        assertThat(jars).noneMatch(jar -> jar.matches(".*(junit|assertj|awaitility|mockito|test|tck|picocli).*"));
        if (project.boot().isEmpty()) {
            assertThat(jars).noneMatch(jar -> jar.matches("(spring|micrometer|logback|log4j|slf4j-(?!api)).*"));
            assertThat(jars).as("one line of Netty").noneMatch(jar -> jar.matches("netty-.*-4\\.1\\..*"));
        }
        assertThat(project.jars())
                .filteredOn(jar -> name(jar).startsWith("lock-"))
                .as("Holdfast's jars, which an earlier install must not supply")
                .isNotEmpty()
                .allMatch(jar -> jar.startsWith(Outside.CACHE));
    }

    @ParameterizedTest
    @FieldSource("PROJECTS")
    void locksOnTheClassPath(Project project) throws Exception {
        assertThat(lock(project, "-cp", "target/classes" + path(project.jars()), project.mainClass()))
                .contains(project.boot().isEmpty() ? "module=null" : "boot=" + project.boot());
    }

    @ParameterizedTest
    @MethodSource("plainProjects")
    void locksOnTheModulePath(Project project) throws Exception {
        // ZooKeeper's jars cannot be modules. They stay on the class path, with the libraries that no module requires.
        String plain = project.name().equals("zookeeper") ? "(?!lock-).*" : "(curator|zookeeper|commons-io)-.*";
        var jars =
                project.jars().stream().collect(partitioningBy(jar -> name(jar).matches(plain)));
        String modules = "target/classes" + path(jars.get(false));
        assertThat(lock(
                        project,
                        "-p",
                        modules,
                        "-cp",
                        "none" + path(jars.get(true)),
                        "-m",
                        "app/" + project.mainClass()))
                .contains("module=dev.holdfast");
    }

    private static String lock(Project project, String... launch) throws Exception {
        List<String> urls = BACKEND_BY_SERVER.keySet().stream()
                .filter(server -> project.backends().contains(BACKEND_BY_SERVER.get(server)))
                .map(Deployment::url)
                .sorted()
                .toList();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC"));
        command.addAll(List.of(launch));
        command.addAll(urls);
        String output = Outside.run(project.directory(), command);
        assertThat(output.lines().filter("valid=true busy=true"::equals))
                .as(output)
                .hasSameSizeAs(urls);
        assertThat(output).doesNotContain("NoClassDefFoundError", "NoSuchMethodError", "AbstractMethodError");
        assertThat(output).as("a warning of the JVM").doesNotContain("has been called by dev.holdfast");
        return output;
    }

    static Stream<Project> plainProjects() {
        return PROJECTS.stream().filter(project -> project.boot().isEmpty());
    }

    private static String bootVersion() {
        return Pom.text(Outside.CHECKOUT.resolve("pom.xml"), "//spring-boot.version");
    }

    private static String path(List<Path> jars) {
        return jars.stream().map(jar -> File.pathSeparator + jar).collect(joining());
    }

    private static String name(Path jar) {
        return jar.getFileName().toString();
    }
}
