package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.BackendInfo;
import dev.holdfast.Consistency;
import dev.holdfast.DistributedLock;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.client.ClientBuilder;
import dev.holdfast.config.Backends;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArgumentsTest extends TwoClientTest {
    private static List<String> names(int count) {
        return IntStream.range(0, count).mapToObj(i -> "n" + i).toList();
    }

    @Test
    void whatIsOutOfRangeIsRefusedBeforeAnyIo() {
        DistributedLock lock = client.lock("x");
        Map<Call, Integer> before = Map.copyOf(wire.calls);
        Stream.<Runnable>of(
                        () -> client.lock("unfit for the store"),
                        () -> client.semaphore("s", 0),
                        () -> client.semaphore("s", 10_001),
                        () -> client.lockAll(List.of()),
                        () -> client.lockAll(names(1_001)),
                        () -> client.striped("s", 65_537),
                        () -> client.runOnce("job", Duration.ofNanos(-1)),
                        () -> client.runOnce("job", Duration.ofDays(366).plusNanos(1)),
                        () -> lock.acquireAsync(Duration.ofNanos(-1)).join(),
                        () -> lock.maxHold(Duration.ZERO),
                        () -> lock.label("é".repeat(128) + "."),
                        () -> builder("sim:a").raiseTokens("default", -1),
                        () -> builder("sim:a").raiseTokens("default", (1L << 62) + 1))
                .forEach(mistake -> assertThatIllegalArgumentException().isThrownBy(mistake::run));
        assertThat(wire.calls).isEqualTo(before);
    }

    @Test
    void theLimitsThemselvesWork() {
        assertThat(Stream.of(
                        client.semaphore("s", 1),
                        client.semaphore("s", 10_000),
                        client.lock("x").label("é".repeat(128))))
                .allMatch(this::isFree);
        assertThat(client.runOnce("job", Duration.ofDays(366))).isNotNull();
        Duration ages = Duration.ofSeconds(Long.MAX_VALUE);
        assertThat(world.finish(client.lock("x").maxHold(ages).acquireAsync(ages))
                        .isValid())
                .isTrue();
    }

    @Test
    void aNameThatNoUseCaseServesIsRefused() {
        LockClient payments = builder("")
                .set("holdfast.use.pay.names", "pay:*")
                .set("holdfast.use.pay.url", "sim:a")
                .build();
        assertThatThrownBy(() -> payments.lock("stock")).isInstanceOf(LockConfigException.class);
    }

    @Test
    void namespacesShareNothing() {
        take(client.lock("x"));
        assertThat(isFree(builder("sim:a").namespace("shop").build().lock("x"))).isTrue();
        assertThatThrownBy(() -> builder("sim:a").namespace(" ")).isInstanceOf(LockConfigException.class);
    }

    @Test
    void aKindThatTheBackendLacksIsRefusedByName() {
        Backend full = new SimBackend(world, machine);
        Backend plain = new Backend() {
            @Override
            public BackendInfo info() {
                return new BackendInfo("plain", Set.of("sim"), Consistency.QUORUM, Set.of(), Set.of());
            }

            @Override
            public LockStore open(StoreConfig config, LockStore.Listener listener) {
                return full.open(config, listener);
            }
        };
        LockClient limited = new ClientBuilder(new Backends(List.of(plain)), () -> machine)
                .url("sim:a")
                .build();
        assertThatThrownBy(() -> limited.fairLock("x"))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("FAIR");
        assertThatThrownBy(() -> limited.semaphore("x", 2)).hasMessageContaining("SEMAPHORE");
        assertThat(isFree(limited.lock("x"))).isTrue();
    }

    @Test
    void aFilesSettingsAreUsed(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("locks.properties"), "holdfast.use.pay.names=pay:*\nholdfast.use.pay.url=sim:b");
        take(builder("sim:a").load(file).build().lock("pay:1"));
        assertThat(stored("b", Name.of("pay:1"))).hasSize(1);
    }
}
