package dev.holdfast.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the release command puts in a repository. */
@Tag("long")
class ReleaseIT {
    private static final Path GROUP = Outside.REPOSITORY.resolve("dev/holdfast");
    private static final List<String> JARS = Stream.of(
                    "api", "redis", "zookeeper", "etcd", "jdbc", "spring", "micrometer", "tck", "cli")
            .map(name -> "lock-" + name)
            .toList();

    @BeforeAll
    static void release() throws Exception {
        Outside.release();
    }

    @Test
    void hasThePublishedModulesAlone() {
        assertThat(GROUP.toFile().list())
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(JARS.stream(), Stream.of("holdfast-parent", "lock-bom"))
                                .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"holdfast-parent", "lock-bom"})
    void hasTheFieldsThatMavenCentralAsksFor(String artifact) throws IOException {
        Path pom = file(artifact, ".pom");
        assertThat(List.of(
                        "name",
                        "description",
                        "url",
                        "licenses/license/url",
                        "developers/developer/name",
                        "scm/url",
                        "scm/connection"))
                .allSatisfy(field ->
                        assertThat(Pom.text(pom, "/project/" + field)).as(field).isNotBlank());
    }

    @ParameterizedTest
    @FieldSource("JARS")
    void describesEachModuleAndGivesItAStableName(String artifact) throws IOException {
        assertThat(Pom.text(file(artifact, ".pom"), "/project/name")).isEqualTo("Holdfast " + artifact);
        assertThat(Pom.text(file(artifact, ".pom"), "/project/description")).isNotBlank();
        assertThat(module(artifact).name())
                .isEqualTo(artifact.replace("lock-", "dev.holdfast.").replace(".api", ""));
    }

    @ParameterizedTest
    @FieldSource("JARS")
    void hasSourcesAndTheJavadocOfTheExportedPackages(String artifact) throws IOException {
        ModuleDescriptor module = module(artifact);
        assertThat(packagesWith("package-info.java", file(artifact, "-sources.jar")))
                .containsAll(module.packages());
        List<String> documented = packagesWith("package-summary.html", file(artifact, "-javadoc.jar"));
        if (module.isAutomatic()) {
            assertThat(documented).contains(module.name() + "." + module.name());
        } else {
            assertThat(documented)
                    .containsExactlyInAnyOrderElementsOf(module.exports().stream()
                            .map(each -> module.name() + "." + each.source())
                            .toList());
        }
    }

    @ParameterizedTest
    @FieldSource("JARS")
    void hasTheSameBytesAsThisBuildMadeInAnotherFolder(String artifact) throws IOException {
        Path own = Outside.CHECKOUT.resolve(artifact + "/target/" + artifact + "-" + Outside.VERSION + ".jar");
        assertThat(file(artifact, ".jar")).hasSameBinaryContentAs(own);
    }

    @Test
    void makesTheSameCommandLineJar() {
        String jar = "lock-cli/target/holdfast.jar";
        assertThat(Outside.RELEASE.resolve(jar)).hasSameBinaryContentAs(Outside.CHECKOUT.resolve(jar));
    }

    private static ModuleDescriptor module(String artifact) throws IOException {
        return ModuleFinder.of(file(artifact, ".jar"))
                .findAll()
                .iterator()
                .next()
                .descriptor();
    }

    private static List<String> packagesWith(String file, Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream()
                    .map(ZipEntry::getName)
                    .filter(name -> name.endsWith("/" + file))
                    .map(name -> name.replace("/" + file, "").replace('/', '.'))
                    .toList();
        }
    }

    /** A snapshot's files have a time in their names, so this goes by what follows the last digit. */
    private static Path file(String artifact, String ending) throws IOException {
        try (Stream<Path> files = Files.list(GROUP.resolve(artifact).resolve(Outside.VERSION))) {
            return files.filter(
                            file -> file.toString().replaceFirst(".*\\d", "").equals(ending))
                    .findFirst()
                    .orElseThrow(() -> new AssertionError(artifact + " has no " + ending));
        }
    }
}
