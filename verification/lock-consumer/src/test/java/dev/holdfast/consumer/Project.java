package dev.holdfast.consumer;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * An application's Maven project. It names no version but those of the BOMs that it imports and of its SQL drivers.
 *
 * @param backends in the order of their declaration, which decides whose version of a shared library Maven picks
 * @param boot the version of Spring Boot; empty for a plain Java module
 */
record Project(String name, List<String> backends, String boot) {
    static final Path ROOT = Outside.HOME.resolve("applications");

    /** Writes the projects, and compiles them in one run of Maven. */
    static void build(List<Project> projects) throws Exception {
        for (Project project : projects) {
            project.write();
        }
        String modules =
                projects.stream().map(p -> "<module>" + p.name + "</module>").collect(joining());
        Files.writeString(ROOT.resolve("pom.xml"), """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>com.example</groupId><artifactId>applications</artifactId><version>1</version>
                  <packaging>pom</packaging>
                  <modules>%s</modules>
                </project>
                """.formatted(modules));
        Outside.maven(ROOT, "-pl", "!.", "compiler:compile", "dependency:build-classpath");
    }

    Path directory() {
        return ROOT.resolve(name);
    }

    String mainClass() {
        return boot.isEmpty() ? "com.example.plain.Main" : "com.example.boot.Main";
    }

    /** Its dependencies, of every scope. */
    List<Path> jars() throws IOException {
        return Stream.of(Files.readString(directory().resolve("target/jars")).split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }

    private void write() throws IOException {
        List<String> imports = new ArrayList<>();
        List<String> dependencies = new ArrayList<>();
        Path sources = directory().resolve("src/main/java");
        String folder = mainClass().replace(".Main", "").replace('.', '/');
        Outside.copySources(Path.of("src/main/java", folder), sources.resolve(folder));
        if (boot.isEmpty()) {
            Files.writeString(sources.resolve("module-info.java"), "module app { requires dev.holdfast; }");
        } else {
            imports.add(bom("org.springframework.boot", "spring-boot-dependencies", boot));
            dependencies.add(dependency("org.springframework.boot", "spring-boot-starter", ""));
            dependencies.add(dependency("dev.holdfast", "lock-spring", ""));
        }
        imports.add(bom("dev.holdfast", "lock-bom", Outside.VERSION));
        backends.forEach(backend -> dependencies.add(dependency("dev.holdfast", "lock-" + backend, "")));
        if (backends.contains("jdbc")) {
            dependencies.add(driver("org.postgresql", "postgresql"));
            dependencies.add(driver("com.mysql", "mysql-connector-j"));
        }
        Files.writeString(
                directory().resolve("pom.xml"),
                Files.readString(Path.of("src/test/resources/consumer-pom.xml"))
                        .replace("@name@", name)
                        .replace("@imports@", String.join("\n", imports))
                        .replace("@dependencies@", String.join("\n", dependencies)));
    }

    private String driver(String group, String artifact) {
        String version =
                Pom.text(Outside.CHECKOUT.resolve("pom.xml"), "//dependency[artifactId='" + artifact + "']/version");
        return dependency(group, artifact, boot.isEmpty() ? "<version>" + version + "</version>" : "");
    }

    private static String bom(String group, String artifact, String version) {
        return dependency(group, artifact, "<version>" + version + "</version><type>pom</type><scope>import</scope>");
    }

    private static String dependency(String group, String artifact, String more) {
        return "<dependency><groupId>%s</groupId><artifactId>%s</artifactId>%s</dependency>"
                .formatted(group, artifact, more);
    }

    @Override
    public String toString() {
        return name;
    }
}
