package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.SingleServer;
import dev.holdfast.testbed.SqlReplicas;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SqlFailoverTest {
    @ParameterizedTest
    @EnumSource(Db.class)
    void aHoldAWaiterAndTheTokensSurviveACrash(Db db) throws Exception {
        Duration lease = Duration.ofSeconds(60);
        String[] lax = db.pick(new String[] {"--autocommit=0"}, new String[] {"--synchronous-commit=off"});
        try (SingleServer server = db.start(lax);
                HikariDataSource pool = Db.pool(server.url(), settings -> {});
                LockClient holder = Db.client(server.url())
                        .lease(lease)
                        .set("holdfast.failover-grace", "60s")
                        .build();
                LockClient rival = Db.client(pool)
                        .lease(lease)
                        .set("holdfast.failover-grace", "60s")
                        .build()) {
            Hold held = holder.lock("a").acquire(Db.PATIENCE);
            var waiting = rival.lock("a").acquireAsync(Db.PATIENCE);
            long last;
            try (Hold released = holder.lock("b").acquire(Db.PATIENCE)) {
                last = released.token();
            }
            server.leader().kill();
            server.leader().start();

            try (Hold next = rival.lock("b").acquire(Db.PATIENCE)) {
                assertThat(next.token()).isGreaterThan(last);
            }
            assertThat(held.isValid()).isTrue();
            assertThat(waiting).isNotDone();
            held.close();
            try (Hold next = waiting.join()) {
                assertThat(next.token()).isGreaterThan(held.token());
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    @Tag("long")
    void aReplicaIsRefusedAndOncePromotedWaitsOutTheHoldsThatItMissed(Db db) throws Exception {
        try (SqlReplicas pair = db == Db.MARIADB ? SqlReplicas.mariaDb() : SqlReplicas.postgres();
                FaultProxy proxy = FaultProxy.to(pair.leader().address());
                LockClient rival = Db.client(pair.url()).build()) {
            pair.awaitReplica();
            assertThatThrownBy(Db.client(pair.replicaUrl())::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("read-only");

            pair.isolate(pair.leader());
            String primaryOnly = pair.replicaUrl().replace(pair.nodes().get(1).address(), proxy.endpoint());
            try (LockClient holder = Db.client(primaryOnly).build()) {
                for (int i = 0; i < 50; i++) {
                    holder.lock("a").acquire(Db.PATIENCE).close();
                }
                Hold missed = holder.lock("a").acquireAsync(Db.PATIENCE).join();
                proxy.cut();
                pair.failOver();
                assertThat(Db.count(pair.replicaUrl(), "holdfast_lock WHERE name = 'default/a'"))
                        .isZero();

                try (Hold next = rival.lock("a").acquire(Db.PATIENCE)) {
                    assertThat(missed.isValid()).isFalse();
                    assertThat(next.token()).isGreaterThan(missed.token());
                }
                proxy.refuse();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    @Tag("long")
    void connectingWaitsOutTheGraceOfTablesThatCameFromAnotherServer(Db db) {
        String url = db.fresh();
        try (LockClient old = Db.client(url).lease(Duration.ofSeconds(3)).build()) {
            Hold held = old.lock("a").acquireAsync(Db.PATIENCE).join();
            Db.sql(
                    url,
                    "UPDATE holdfast_session SET server_id = 'old'",
                    "UPDATE holdfast_server SET server_id = 'old'");
            try (LockClient fresh = Db.client(url)
                    .lease(Bare.SHORT)
                    .set("holdfast.failover-grace", "0")
                    .build()) {
                assertThat(held.isValid()).isFalse();
                await().ignoreExceptions().untilAsserted(() -> {
                    try (Hold next = fresh.lock("a").tryAcquire().orElseThrow()) {
                        assertThat(next.token()).isGreaterThan(held.token() + (1L << 37));
                    }
                });
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void aLeaseAboveALiveClientsGraceIsRefused(Db db) {
        String url = db.fresh();
        LockClient.Builder longer = Db.client(url).lease(Duration.ofSeconds(60)).set("holdfast.failover-grace", "60s");
        try (LockClient usual = Db.client(url).build()) {
            assertThatThrownBy(longer::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("Raise failover-grace on every node first");
            assertThat(usual.status().get(0).available()).isTrue();
        }
    }

    @Test
    void postgresLeavesTheSequenceAloneWhileASessionIsLive() {
        String url = Db.POSTGRES.fresh();
        String drawn = "SELECT last_value FROM holdfast_lock_seq_seq";
        Db.client(url).build().close();
        Db.sql(
                url,
                "ALTER SEQUENCE holdfast_lock_seq_seq RESTART",
                "INSERT INTO holdfast_session SELECT 'live', server_id, token_base, 10000, now() + interval '1 hour'"
                        + " FROM holdfast_server WHERE id = 1");
        Db.client(url).build().close();
        assertThat(Long.parseLong(Db.sql(url, drawn).get(0))).isLessThan(100);

        Db.sql(url, "UPDATE holdfast_session SET expires_at = now()");
        Db.client(url).build().close();
        assertThat(Long.parseLong(Db.sql(url, drawn).get(0))).isGreaterThan(1L << 30);
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void tokensRiseAfterTheSequenceWentBack(Db db) {
        String url = db.fresh();
        long last = 0;
        for (int round = 0; round < 3; round++) {
            try (LockClient client = Db.client(url).build()) {
                for (int i = 0; i < 20; i++) {
                    try (Hold hold = client.lock("a").acquireAsync(Db.PATIENCE).join()) {
                        assertThat(hold.token()).isGreaterThan(last);
                        last = hold.token();
                    }
                }
            }
            Db.sql(url, "TRUNCATE holdfast_lock" + db.pick("", " RESTART IDENTITY"));
        }
    }
}
