package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.testbed.Galera;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.SingleServer;
import dev.holdfast.testbed.SqlReplicas;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Another server has a copy of the tables, and the first one is still up. */
@Tag("long")
class SqlSwitchoverTest {
    @ParameterizedTest
    @EnumSource
    void aHolderOnAnOldPrimaryThatStaysWritableTurnsInvalidBeforeTheNewOneGrants(Route route) throws Exception {
        try (SqlReplicas pair = route.db == Db.MARIADB ? SqlReplicas.mariaDb() : SqlReplicas.postgres();
                MovableAddress address = new MovableAddress(pair.primary());
                Route.Clients clients = route.clients()) {
            LockClient holder = clients.open(address.url());
            Hold held = holder.lock("a").acquireAsync(Db.PATIENCE).join();
            pair.awaitReplica();
            pair.promoteReplica();
            address.moveTo(pair.replica());

            try (Hold next = clients.open(address.url()).lock("a").acquire(Db.PATIENCE)) {
                assertThat(held.isValid()).isFalse();
                assertThat(next.token()).isGreaterThan(held.token());
                await().atMost(Db.PATIENCE)
                        .ignoreExceptions()
                        .until(() -> holder.lock("b").tryAcquire().isPresent());
                assertThat(holder.lock("a").tryAcquire()).isEmpty();
            }
        }
    }

    /** With no grace the client does not check its address, so only the read-only mode can move it. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_URL", "MARIADB_POOL"})
    void connectionsLeaveAPrimaryThatWasSetReadOnlyThoughTheAccountCouldWrite(Route route) throws Exception {
        try (SqlReplicas pair = SqlReplicas.mariaDb();
                MovableAddress address = new MovableAddress(pair.primary());
                Route.Clients clients = route.clients()) {
            LockClient client = clients.open(address.url(), Duration.ZERO);
            // Until heartbeats have met requests, so that the client has opened all the connections that it needs.
            long busyUntil = System.nanoTime() + Route.LEASE.toNanos() / 2;
            while (System.nanoTime() - busyUntil < 0) {
                client.lock("a").acquire(Db.PATIENCE).close();
            }
            pair.awaitReplica();
            Db.sql(pair.primary().url(), "SET GLOBAL read_only = 1");
            pair.promoteReplica();
            address.moveTo(pair.replica());

            try (Hold hold = client.lock("a").acquire(Duration.ofSeconds(25))) {
                assertThat(Db.count(pair.replicaUrl(), "holdfast_lock WHERE name = 'default/" + hold.name() + "'"))
                        .isPositive();
            }
        }
    }

    @Test
    void aLogicalReplicaIsRefusedWhileItFollowsAndThenGetsAGraceAndHigherTokens() throws Exception {
        try (SingleServer publisher = Db.POSTGRES.start("-c", "wal_level=logical");
                SingleServer subscriber = Db.POSTGRES.start("-c", "max_connections=50")) {
            Db.POSTGRES.runFile(publisher.url(), "schema-postgresql.sql");
            Db.POSTGRES.runFile(subscriber.url(), "schema-postgresql.sql");
            String id = "SELECT " + Db.POSTGRES.serverId();
            assertThat(Db.sql(subscriber.url(), id)).isEqualTo(Db.sql(publisher.url(), id));
            Db.sql(publisher.url(), "CREATE PUBLICATION everything FOR ALL TABLES");
            Db.sql(
                    subscriber.url(),
                    "DELETE FROM holdfast_server",
                    "CREATE SUBSCRIPTION follower CONNECTION 'host=127.0.0.1 port=%d dbname=postgres user=%s password=%s'"
                                    .formatted(publisher.port(), PostgresServer.USER, PostgresServer.PASSWORD)
                            + " PUBLICATION everything");
            await().atMost(Db.PATIENCE)
                    .until(() -> Db.count(subscriber.url(), "pg_subscription_rel WHERE srsubstate <> 'r'") == 0);
            try (LockClient holder = Route.shortLeased(publisher.url()).build()) {
                await().atMost(Db.PATIENCE).until(() -> Db.count(subscriber.url(), "holdfast_session") > 0);
                assertThatThrownBy(Route.shortLeased(subscriber.url())::build)
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContaining("through another server");

                Db.sql(subscriber.url(), "ALTER SUBSCRIPTION follower DISABLE");
                await().until(() -> Db.count(subscriber.url(), "pg_stat_subscription WHERE pid IS NOT NULL") == 0);
                Hold missed = holder.lock("a").acquireAsync(Db.PATIENCE).join();
                publisher.close();
                try (LockClient rival = Route.shortLeased(subscriber.url()).build();
                        Hold next = rival.lock("a").acquire(Db.PATIENCE)) {
                    assertThat(missed.isValid()).isFalse();
                    assertThat(next.token()).isGreaterThan(missed.token() + (1L << 37));
                }
            }
        }
    }

    @Test
    void aClientOfASecondGaleraNodeIsRefusedUntilTheFirstNodesClientsHaveGone() throws Exception {
        try (Galera cluster = Galera.start()) {
            SingleServer first = cluster.servers().getFirst();
            SingleServer second = cluster.servers().getLast();
            String both = first.url().replace(first.address(), first.address() + "," + second.address());
            long last;
            try (LockClient resident = Route.shortLeased(both).build();
                    Hold held = resident.lock("a").acquire(Db.PATIENCE)) {
                assertThat(CompletableFuture.supplyAsync(Route.shortLeased(second.url())::build))
                        .failsWithin(Duration.ofSeconds(20))
                        .withThrowableThat()
                        .havingCause()
                        .isInstanceOf(LockConfigException.class)
                        .withMessageContaining("through another server");
                resident.lock("b").tryAcquire().orElseThrow().close();
                assertThat(held.isValid()).isTrue();
                last = held.token();
            }
            try (LockClient successor = Route.shortLeased(second.url()).build();
                    Hold next = successor.lock("a").acquire(Db.PATIENCE)) {
                assertThat(next.token()).isGreaterThan(last);
            }
        }
    }
}
