package dev.holdfast;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each published module may reach, checked on its main source. */
class BoundariesTest {
    private static final Pattern OURS = Pattern.compile("\\bdev\\.holdfast\\.([a-z]+)\\.[a-zA-Z]");

    @ParameterizedTest
    @CsvSource({
        "lock-redis/src/main/java, spi redis",
        "lock-zookeeper/src/main/java, spi zookeeper",
        "lock-etcd/src/main/java, spi etcd",
        "lock-jdbc/src/main/java, spi jdbc",
        "lock-tck/src/main/java, spi tck",
        "lock-micrometer/src/main/java, spi micrometer",
        "lock-spring/src/main/java, spi spring micrometer",
        "lock-cli/src/main/java, spi cli",
    })
    void usesOnlyThePackagesThatItMay(String folder, String allowed) throws IOException {
        List<Path> sources;
        try (Stream<Path> files = Files.walk(Path.of("..", folder))) {
            sources = files.filter(file -> file.toString().endsWith(".java")).toList();
        }
        assertThat(sources).isNotEmpty();
        for (Path source : sources) {
            assertThat(OURS.matcher(Files.readString(source)).results().map(match -> match.group(1)))
                    .as(source.toString())
                    .isSubsetOf(allowed.split(" ", -1));
        }
    }

    @Test
    void theApiExportsTwoPackagesAndNeedsNothingAtRunTime() {
        ModuleDescriptor api = ModuleFinder.of(Path.of("target/classes"))
                .find("dev.holdfast")
                .orElseThrow()
                .descriptor();
        assertThat(api.exports())
                .extracting(ModuleDescriptor.Exports::source)
                .containsExactlyInAnyOrder("dev.holdfast", "dev.holdfast.spi");
        assertThat(api.requires())
                .filteredOn(needed -> !needed.modifiers().contains(ModuleDescriptor.Requires.Modifier.STATIC))
                .extracting(ModuleDescriptor.Requires::name)
                .containsExactly("java.base");
    }
}
