package dev.holdfast.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Migration;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** etcd's tokens are small and Redis's are large, so what a migration stores about them must not outlive its use. */
@Tag("long")
class DataLossAfterMigrationTest {
    private static final Duration LEASE = Duration.ofSeconds(2);
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final List<Long> tokens = new ArrayList<>();

    @Test
    void tokensRiseWhenANodeThatMissedAFlushOfRedisReturns() throws Exception {
        try (EtcdServer etcd = EtcdServer.start();
                RedisServer redis = RedisServer.start();
                FaultProxy proxy = FaultProxy.to(redis.address())) {
            LockClient.Builder bridged = builder(etcd.url()).set("holdfast.migrate-to", redis.url());
            try (LockClient node = bridged.build();
                    Migration migration = bridged.migration("default")) {
                lock(node);
                assertThat(migration.cutover(step -> {}).phase()).isEqualTo(Migration.Phase.ACTIVE);
                lock(node);
            }
            try (LockClient old = builder(redis.url().replace(redis.address(), proxy.endpoint()))
                    .build()) {
                lock(old);
                proxy.cut();
                RedisConsole.ask(redis.leader(), "FLUSHALL");
                try (LockClient newcomer = builder(redis.url()).build()) {
                    lock(newcomer);
                    proxy.heal();
                    lock(old);
                    // By now the newcomer has read whatever the old node wrote back.
                    await().atMost(PATIENCE).during(LEASE).until(() -> lock(newcomer) && lock(old));
                }
            }
        }
        assertThat(tokens).isSorted().doesNotHaveDuplicates();
    }

    private boolean lock(LockClient node) throws Exception {
        Hold hold = node.lock("stock").acquireAsync(PATIENCE).get();
        // A node that finds its store changed loses the hold that it has just then. Its token counts all the same.
        hold.closeAsync().exceptionally(lost -> null).get();
        return tokens.add(hold.token());
    }

    private static LockClient.Builder builder(String url) {
        LockClient.Builder builder = LockClient.builder();
        Servers.keys(url, LEASE).forEach(builder::set);
        return builder;
    }
}
