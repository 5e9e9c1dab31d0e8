package dev.holdfast.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.BackendInfo;
import dev.holdfast.Consistency;
import dev.holdfast.LockConfigException;
import dev.holdfast.mem.MemBackend;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    private record Fake(BackendInfo info) implements Backend {
        @Override
        public LockStore open(StoreConfig config, LockStore.Listener listener) {
            throw new IllegalStateException("refused " + config.url());
        }
    }

    private final Settings settings = new Settings(new Backends(List.of(
            new MemBackend(),
            new Fake(new BackendInfo(
                    "strong",
                    Set.of("strong"),
                    Consistency.CONSENSUS,
                    Set.of(),
                    Set.of("key-password", "new-grace"))))));

    private List<UseCase> resolve(String lines) {
        for (String line : lines.split(" ", -1)) {
            String[] pair = line.split("=", 2);
            settings.set("holdfast." + pair[0], pair[1]);
        }
        return settings.resolve();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "lease=1s | No lock store is configured",
                "url=mem: leas=1s | Did you mean holdfast.lease?",
                "url=mem:?namespce=a | Did you mean namespace?",
                "url=mem: use.a.name=x | Did you mean holdfast.use.a.names?",
                "url=mem: use.A.names=x | lower-case",
                "url=mem: lease=10 | Write 10s or 10ms",
                "url=mem: lease=soon | not a duration",
                "url=mem: lease=1ms | from 500ms to 1h",
                "url=mem: lease=-PT1S | negative",
                "url=mem: namespace=a/b | letters, digits",
                "url=mem: layout=native | no native layout",
                "url=redis://cache | dev.holdfast:lock-redis",
                "url=zookeper://a | Did you mean zookeeper:?",
                "url=cache | not a URL",
                "url=strong://a:99999 | port",
                "url=mem: requires=durable | These backends would do: strong",
                "url=mem: requires=strict | Choose one of",
                "url=strong://a requires=quorum migrate-to=mem: | mem: is only process",
                "url=mem: migrate-to=strong://a | lacks the capability",
                "url=mem: use.a.lease=1s | holdfast.use.a.names is missing",
                "url=mem: use.a.names=\"x:*,y\" | in quotes",
                "url=mem: use.a.names=x lease=1 | holdfast.lease is 1",
                "url=mem: use.a.names=x*y | can only end a pattern",
                "url=mem: use.a.names=pay* use.b.names=x,payment:1 | overlaps",
            })
    void aMistakeNamesItsFix(String lines, String expected) {
        assertThatThrownBy(() -> resolve(lines))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "10s,10000",
        "500ms,500",
        "PT10S,10000",
        "pt2m,120000",
        "1.5s,1500",
        "2 M,120000",
        "1h,3600000",
        "1d,86400000",
        "0,0"
    })
    void readsDurations(String text, long millis) {
        assertThat(Durations.parse("key", text)).isEqualTo(Duration.ofMillis(millis));
    }

    @Test
    void aUseCaseTakesItsNamesFromTheDefaultAndInheritsItsSettings() {
        List<UseCase> useCases =
                resolve("url=mem: lease=3s namespace=shop use.pay.names=pay:*,fee use.pay.url=strong://a?lease=5s");
        assertThat(Stream.of("pay:1", "fee", "fees", "pay").map(useCases.get(0).scope()::contains))
                .containsExactly(false, false, true, true);
        assertThat(useCases.get(1).store().lease()).hasSeconds(5);
        assertThat(useCases.get(1).store().namespace()).isEqualTo("shop");
    }

    @Test
    void aTargetReadsAsItWillWhenItIsTheUrlButGetsNoneOfTheSourcesCredentials() {
        StoreSettings target = resolve(
                        "url=strong://a?namespace=old password=pw lease=3s new-grace=4s migrate-to=strong://b")
                .get(0)
                .target();
        assertThat(target.namespace()).isEqualTo("default");
        assertThat(target.lease()).hasSeconds(3);
        assertThat(target.option("new-grace")).isEqualTo("4s");
        assertThat(target.option("password")).isNull();
    }

    @Test
    void aKeyThatWasPastedIntoAFileIsNotShown(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("pasted"), "holdfast.url=mem:\n0SECRET==\n");
        assertThatThrownBy(() -> settings.readFile(file))
                .hasMessageContaining("no known key")
                .hasMessageNotContaining("SECRET");
    }

    @Test
    void aFileReadsTheSameHoweverItWasSaved(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("holdfast.properties");
        Files.writeString(
                file, "\uFEFFholdfast.url = mem:a  \r\n\r\n holdfast.use.x.names: é:* , b\t\r\nholdfast.lease=2s ");
        settings.readFile(file);
        UseCase useCase = settings.resolve().get(1);
        assertThat(useCase.scope().names()).containsExactly("b", "é:*");
        assertThat(useCase.store()).hasToString("mem:a");
        assertThat(useCase.store().lease()).hasSeconds(2);

        Files.write(file, new byte[] {'a', (byte) 0xE9});
        assertThatThrownBy(() -> settings.readFile(file)).hasMessageContaining("Save it as UTF-8");
    }

    @Test
    void systemPropertiesOverrideTheEnvironment() {
        Properties system = new Properties();
        system.setProperty("holdfast.lease", "4s");
        settings.readOverrides(
                Map.of(
                        "HOLDFAST_URL", "mem:",
                        "HOLDFAST_LEASE", "2s",
                        "HOLDFAST_TOKEN", "17",
                        "HOLDFAST_USE_BIG_JOBS_NAMES", "job:*",
                        "HOLDFAST_USE_BIG_JOBS_KEY_PASSWORD", "pw"),
                system);
        UseCase jobs = settings.resolve().get(1);
        assertThat(jobs.name()).isEqualTo("big-jobs");
        assertThat(jobs.store().lease()).hasSeconds(4);
        assertThat(jobs.store().option("key-password")).isEqualTo("pw");
        assertThatThrownBy(() -> settings.readOverrides(Map.of("HOLDFAST_USE_A_URI", "x"), system))
                .hasMessageContaining("HOLDFAST_USE_A_URL");
    }

    @Test
    void aBackendsFailureShowsNoSecret() {
        StoreSettings store =
                resolve("url=strong://me:s%40me@a?key-password=other").get(0).store();
        assertThatThrownBy(() -> store.open("id", System::nanoTime, null))
                .hasMessageEndingWith("strong://me:***@a?key-password=***")
                .hasNoCause();
    }

    @Test
    void scopesOverlapExactlyWhenSomeNameIsInBoth() {
        List<String> stems = List.of("", "a", "b", "aa", "ab", "ba");
        List<String> names =
                stems.stream().flatMap(stem -> Stream.of(stem, stem + "z")).toList();
        Random random = new Random(7);
        Supplier<List<String>> patterns = () -> random.ints(random.nextInt(3), 0, stems.size())
                .mapToObj(i -> stems.get(i) + (i == 0 || random.nextBoolean() ? "*" : ""))
                .toList();
        for (int i = 0; i < 10_000; i++) {
            Scope one = new Scope(patterns.get(), patterns.get());
            Scope other = new Scope(patterns.get(), patterns.get());
            assertThat(one.overlaps(other))
                    .isEqualTo(names.stream().anyMatch(name -> one.contains(name) && other.contains(name)));
        }
    }
}
