package dev.holdfast.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedLockServers;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Stores that are rebuilt, and settings that change, under a live client. */
@Tag("long")
class LiveChangeTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @Test
    void aRebuiltEtcdIsRefusedUntilItsTokensAreRaised() throws Exception {
        LocalProcess process = EtcdServer.process();
        try (EtcdServer server = EtcdServer.start(process)) {
            assertRefusedUntilRaised(server.url(), () -> rebuild(process, "data"));
        }
    }

    @Test
    void aRebuiltZooKeeperIsRefusedUntilItsTokensAreRaised() throws Exception {
        LocalProcess process = ZooKeeperServer.process();
        try (ZooKeeperServer server = ZooKeeperServer.start(process)) {
            assertRefusedUntilRaised(server.url(), () -> rebuild(process, "version-2"));
        }
    }

    @Test
    void aTruncatedTableIsRefusedUntilItsTokensAreRaised() throws Exception {
        try (MariaDbServer server = MariaDbServer.start()) {
            assertRefusedUntilRaised(server.url(), () -> {
                try (Connection connection = DriverManager.getConnection(server.url());
                        Statement statement = connection.createStatement()) {
                    return statement.execute("TRUNCATE holdfast_lock");
                }
            });
        }
    }

    private static boolean rebuild(LocalProcess process, String data) throws Exception {
        process.kill();
        Files.move(process.directory().resolve(data), process.directory().resolve("old"));
        process.start();
        return true;
    }

    private static void assertRefusedUntilRaised(String url, Callable<?> goBack) throws Exception {
        LockClient.Builder builder = LockClient.builder().url(url).lease(Duration.ofSeconds(2));
        try (LockClient client = builder.build()) {
            long highest = 0;
            for (int i = 0; i < 50; i++) {
                highest = client.lock("x").call(PATIENCE, Hold::token);
            }
            goBack.call();
            assertThatThrownBy(() -> client.lock("x").call(PATIENCE, Hold::token))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("raise-tokens");
            long floor = highest;
            onceAllowed(() -> {
                builder.raiseTokens("default", floor);
                return true;
            });
            assertThat(onceAllowed(() -> client.lock("x").call(PATIENCE, Hold::token)))
                    .isGreaterThan(highest);
        }
    }

    private static <T> T onceAllowed(Callable<T> step) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try {
                return step.call();
            } catch (LockConfigException e) {
                if (System.nanoTime() - deadline > 0) {
                    throw e;
                }
                Thread.sleep(50);
            }
        }
    }

    @Test
    void redLockClientsMustListTheSameServersInAnyOrder() {
        try (RedLockServers servers = RedLockServers.start(5);
                LockClient first = redLock(servers, 0, 1, 2)) {
            redLock(servers, 2, 0, 1).close();
            assertThatThrownBy(() -> redLock(servers, 0, 1, 2, 3, 4)).hasMessageContaining("same servers");
            assertThatThrownBy(() -> redLock(servers, 0, 1, 3)).hasMessageContaining("same servers");
            assertThat(first.status().get(0).available()).isTrue();
        }
    }

    private static LockClient redLock(RedLockServers servers, Integer... indexes) {
        List<String> addresses = List.of(indexes).stream()
                .map(servers.nodes()::get)
                .map(Node::address)
                .toList();
        return LockClient.connect("redlock://" + String.join(",", addresses) + "?restart-grace=0");
    }

    @Test
    void aLeaseMayNotExceedTheGraceOfAnotherRedisClient() {
        try (RedisServer server = RedisServer.start();
                LockClient first = LockClient.connect(server.plainUrl() + "?lease=2s&restart-grace=2s")) {
            LockClient.connect(server.plainUrl() + "?lease=2s&restart-grace=3s").close();
            assertThatThrownBy(() -> LockClient.connect(server.plainUrl() + "?lease=3s&restart-grace=3s"))
                    .hasMessageContaining("Raise restart-grace");
            assertThat(first.status().get(0).available()).isTrue();
        }
    }
}
