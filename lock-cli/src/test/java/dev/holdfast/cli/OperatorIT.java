package dev.holdfast.cli;

import static com.eclipsesource.json.Json.parse;
import static dev.holdfast.cli.Cli.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.eclipsesource.json.JsonObject;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands that an operator uses during an incident. */
class OperatorIT {
    private static final Duration WAIT = Duration.ofMinutes(2);
    private static final long PID = ProcessHandle.current().pid();

    @RegisterExtension
    final Cli cli = new Cli();

    private final RedisServer server = RedisServer.start();
    private final LockClient locks = LockClient.connect(server.url());

    @BeforeEach
    void configure() throws IOException {
        Files.writeString(cli.file("holdfast.properties"), "holdfast.url=" + server.url());
    }

    @AfterEach
    void stop() {
        locks.close();
        server.close();
    }

    @Test
    void showsHoldersAndWaitersAndEscapesTheirText() throws InterruptedException {
        String name = "order:é\u001b[2J\n\"\\";
        try (LockClient rival = LockClient.connect(server.url());
                Hold other = locks.lock("other").acquire(WAIT);
                Hold hold = locks.lock(name).label("req\u009b7\u202e").acquire(WAIT)) {
            CompletableFuture<Hold> waiting = rival.lock(name).label("next").acquireAsync(WAIT);
            eventually(() -> locks.inspect(name).orElseThrow().waiters().size() == 1);

            List<String> list = cli.run("list", "order:").exits(0).out().lines().toList();
            assertThat(list).hasSize(2).noneMatch(line -> line.contains(other.name()));
            assertThat(list.get(0)).matches("NAME +MODE +TOKEN +HOST +PID +THREAD +LABEL +AGE +LEASE +WAITERS");
            assertThat(list.get(1))
                    .startsWith("'order:é\\u001b[2J\\u000a")
                    .contains(" " + hold.token() + " ", " " + PID + " ", " main ", "'req\\u009b7\\u202e'")
                    .endsWith(" 1");

            assertThat(cli.run("inspect", name).exits(0).out())
                    .containsPattern("holds +exclusive +" + hold.token())
                    .containsPattern("waits .* next ");

            JsonObject json =
                    parse(cli.run("inspect", name, "--json").exits(0).out()).asObject();
            JsonObject holder = json.get("holders").asArray().get(0).asObject();
            assertThat(json.get("name").asString()).isEqualTo(name);
            assertThat(holder.get("token").asLong()).isEqualTo(hold.token());
            assertThat(holder.get("leaseLeftMillis").asLong()).isBetween(1L, 10_000L);
            assertThat(json.get("waiters").asArray()).hasSize(1);
            waiting.cancel(false);
        }
    }

    @Test
    void releasesOnlyTheGrantWithThatToken() throws InterruptedException {
        Hold hold = locks.lock("stuck").acquire(WAIT);
        assertThat(cli.run("release", "stuck", "--token", Long.toString(hold.token() - 1))
                        .fails(1))
                .contains("nothing was released");
        assertThat(hold.isValid()).isTrue();

        Cli.Run release = cli.start("release", "stuck", "--token", Long.toString(hold.token()));
        eventually(() -> !hold.isValid());
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        assertThat(release.exits(0).out()).startsWith("Released");
        assertThat(locks.inspect("stuck")).isEmpty();
    }

    @Test
    void watchReportsChangesAndNeverTakesAnOutageForAFreeLock() throws InterruptedException {
        try (FaultProxy proxy = FaultProxy.to(server.address())) {
            String url = server.url().replace(server.address(), proxy.endpoint());
            Cli.Run watch = cli.start("watch", "job:", "--interval", "100ms", "--url", url);
            try (Hold hold = locks.lock("job:a").acquire(WAIT)) {
                watch.awaitOutput("token " + hold.token());
                proxy.refuse();
                watch.awaitOutput("Still trying");
                proxy.heal();
                assertThat(watch.awaitOutput("answers again").out().lines()).hasSize(1);
            }
            assertThat(watch.awaitOutput("job:a  free").out().lines()).hasSize(2);
            watch.process().destroy();
            watch.exits(143);
        }
    }

    @Test
    void doctorReportsOnEachStoreThoughOthersFail() throws IOException {
        try (RedisServer evicting = RedisServer.start("--maxmemory", "8mb", "--maxmemory-policy", "allkeys-lru")) {
            assertThat(cli.run("doctor").exits(0).out()).contains("Use case default", "  ok ", "0 errors");
            Files.writeString(cli.file("three.properties"), """
                    holdfast.url=%s
                    holdfast.use.cache.names=cache:*
                    holdfast.use.cache.url=%s
                    holdfast.use.down.names=down:*
                    holdfast.use.down.url=redis://:hunter2@127.0.0.1:%d
                    """.formatted(server.url(), evicting.url(), Ports.free()));
            assertThat(cli.run("doctor", "--config", "three.properties")
                            .exits(1)
                            .out())
                    .contains(
                            "Use case default",
                            "  ok ",
                            "Use case cache",
                            "noeviction",
                            "Use case down",
                            "Fix: ",
                            "2 errors")
                    .doesNotContain("hunter2");
        }
    }

    @Test
    void raisesTokensOnceNoClientIsConnected() throws InterruptedException {
        long floor = 1L << 52;
        cli.run("raise-tokens", "--above", Long.toString(floor)).fails(78);
        locks.close();
        cli.run("raise-tokens", "--above", Long.toString(floor)).exits(0);
        try (LockClient later = LockClient.connect(server.url());
                Hold hold = later.lock("a").acquire(WAIT)) {
            assertThat(hold.token()).isGreaterThan(floor);
        }
    }

    @Test
    @Tag("long")
    void listsAHundredThousandLocks() {
        try (LockClient many = LockClient.builder()
                .url(server.url())
                .lease(Duration.ofMinutes(10))
                .build()) {
            List<Hold> holds = new ArrayList<>();
            for (int page = 0; page < 100; page++) {
                IntStream.range(page * 1000, page * 1000 + 1000)
                        .mapToObj(i -> many.lock("item:" + i).acquireAsync(WAIT))
                        .toList()
                        .forEach(granted -> holds.add(granted.join()));
            }
            List<String> names = parse(cli.run("list", "--json").exits(0).out()).asArray().values().stream()
                    .map(lock -> lock.asObject().get("name").asString())
                    .toList();
            assertThat(names)
                    .isEqualTo(IntStream.range(0, 100_000)
                            .mapToObj(i -> "item:" + i)
                            .sorted()
                            .toList());
            // Closing the client with them open would log a warning for each.
            for (int from = 0; from < holds.size(); from += 1000) {
                holds.subList(from, from + 1000).stream()
                        .map(Hold::closeAsync)
                        .toList()
                        .forEach(CompletableFuture::join);
            }
        }
    }
}
