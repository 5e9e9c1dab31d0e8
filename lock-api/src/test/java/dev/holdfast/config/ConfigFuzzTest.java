package dev.holdfast.config;

import static dev.holdfast.Fuzzer.LOGIN;
import static dev.holdfast.Fuzzer.PASSWORD;
import static dev.holdfast.Fuzzer.fuzz;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.BackendInfo;
import dev.holdfast.Consistency;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFuzzTest {
    /** Serves the schemes below, and is never opened. */
    private record Unopened(BackendInfo info) implements Backend {
        @Override
        public LockStore open(StoreConfig config, LockStore.Listener listener) {
            throw new AssertionError();
        }
    }

    private static final Backends BACKENDS = new Backends(List.of(new Unopened(new BackendInfo(
            "any", Set.of("a", "jdbc"), Consistency.CONSENSUS, Set.of(), Set.of("layout", "key-password")))));

    @TempDir
    Path folder;

    private static String shown(Consumer<Settings> source) {
        Settings settings = new Settings(BACKENDS);
        source.accept(settings);
        return settings.resolve().stream()
                .map(useCase -> useCase + " " + useCase.store().place())
                .toList()
                .toString();
    }

    private String shownOfFile(String text) {
        try {
            Path file = Files.write(folder.resolve("holdfast.properties"), text.getBytes(UTF_8));
            return shown(settings -> settings.readFile(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void urls() {
        fuzz(
                "URLs",
                LockConfigException.class,
                url -> shown(settings -> settings.set("holdfast.url", url)),
                "a:path",
                "a" + LOGIN + "h:1,[::1]:2/0?lease=2s&namespace=shop",
                "a://h/0?" + PASSWORD + "&timeout=PT1S",
                "a://h?requires=durable&max-locks=5&key-" + PASSWORD,
                "jdbc:mysql" + LOGIN + "h:1/db",
                "jdbc:postgresql://h/db?user=me&" + PASSWORD + "&ssl=true");
    }

    @Test
    void durations() {
        fuzz(
                "durations",
                LockConfigException.class,
                text -> {
                    Duration duration = Durations.parse("lease", text);
                    assertThat(duration.toNanos()).isNotNegative();
                    return Durations.show(duration);
                },
                "0",
                "10s",
                "1.5 m",
                "500ms",
                "9999d",
                "P9999DT2H3M4.5S");
    }

    @Test
    void files() {
        fuzz(
                "properties files",
                LockConfigException.class,
                this::shownOfFile,
                "holdfast.url=a://h\nholdfast.lease = 5s\nholdfast." + PASSWORD + "\n# note\nholdfast.layout: native",
                "holdfast.use.pay.names=pay:*,\\\n  r\\u00e9fund\nholdfast.use.pay.url=a" + LOGIN + "h\n"
                        + "holdfast.use.pay.requires=consensus\nholdfast.use.pay.migrate-to=a://g?" + PASSWORD);
    }

    @Test
    void variablesAndSystemProperties() {
        fuzz(
                "variables and system properties",
                LockConfigException.class,
                text -> shown(settings -> {
                    Properties system = new Properties();
                    for (String line : text.split("\\|", -1)) {
                        String[] pair = (line.contains("=") ? line : line + "=").split("=", 2);
                        system.setProperty(pair[0], pair[1]);
                        settings.readOverrides(Map.of(pair[0], pair[1]), system);
                    }
                }),
                "HOLDFAST_URL=a" + LOGIN + "h|HOLDFAST_CLOSE_WAIT=1s|HOLDFAST_TOKEN=7|holdfast." + PASSWORD,
                "HOLDFAST_USE_PAY_NAMES=pay:*|HOLDFAST_USE_PAY_URL=a://h?" + PASSWORD + "|holdfast.use.pay.lease=2s");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "holdfast.url=a://h/0&password=hunter2",
                "holdfast.url=a://h?lease=5s;password=hunter2",
                "holdfast.url=a://h\nholdfast.lease=5s holdfast.password=hunter2",
                "holdfast.url=a://h\nholdfast.namespace=a://me:hunter2@h",
                "holdfast.url=a://h\nholdfast.password=\nhunter2",
            })
    void aPasswordThatASlipPutsInTheWrongPlaceIsRefusedUnseen(String file) {
        assertThatThrownBy(() -> shownOfFile(file))
                .isInstanceOf(LockConfigException.class)
                .hasMessageNotContaining("hunter2");
    }
}
