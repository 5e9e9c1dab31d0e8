package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.ds.PGSimpleDataSource;

/** What happens when a new connection cannot be had. */
class SqlConnectionTest {
    @Test
    void aClientWithRoomForOneConnectionPollsAndKeepsItsHolds() throws Exception {
        String url = Db.POSTGRES.fresh();
        Db.sql(url, "CREATE USER cramped PASSWORD 'testbed-secret' CONNECTION LIMIT 1");
        try (LockClient rival = Route.shortLeased(url).build()) {
            Db.sql(
                    url,
                    "GRANT ALL ON ALL TABLES IN SCHEMA public TO cramped",
                    "GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO cramped");
            Hold busy = rival.lock("busy").acquire(Db.PATIENCE);
            try (LockClient client = Route.shortLeased(url.replace("user=holdfast", "user=cramped"))
                            .build();
                    Hold held = client.lock("a").acquire(Db.PATIENCE)) {
                var waiting = client.lock("busy").acquireAsync(Db.PATIENCE);
                assertOutlastsItsLease(held);
                busy.close();
                waiting.join().close();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_URL", "POSTGRES_URL"})
    @Tag("long")
    void aResetAndThenAnUnansweredDialLoseNoHold(Route route) throws Exception {
        try (MovableAddress address =
                        new MovableAddress(route.db.fresh(), route.db.shared().port());
                LockClient client = Db.client(address.url())
                        .lease(Route.LEASE)
                        .set("holdfast.failover-grace", "0")
                        .build()) {
            assertSurvivesAnUnansweredDial(client, address);
        }
    }

    @Test
    void aResetAndThenAnUnansweredDialOfADataSourceLoseNoHold() throws Exception {
        try (MovableAddress address =
                new MovableAddress(Db.POSTGRES.fresh(), Db.POSTGRES.shared().port())) {
            PGSimpleDataSource source = new PGSimpleDataSource();
            source.setUrl(address.url());
            try (LockClient client = Db.client(source)
                    .lease(Route.LEASE)
                    .set("holdfast.failover-grace", "0")
                    .build()) {
                assertSurvivesAnUnansweredDial(client, address);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_POOL", "POSTGRES_URL"})
    @Tag("long")
    void anAddressThatAnswersNoNewConnectionLosesNoHold(Route route) throws Exception {
        try (MovableAddress address =
                        new MovableAddress(route.db.fresh(), route.db.shared().port());
                Route.Clients clients = route.clients();
                Hold held = clients.open(address.url()).lock("a").acquire(Db.PATIENCE)) {
            address.ignoreDials(Integer.MAX_VALUE);
            assertOutlastsItsLease(held);
            assertThat(address.ignoredDials()).isPositive();
            // A pool waits for its unanswered dial when it closes.
            address.ignoreDials(0);
            address.resetIgnored();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aChangedPasswordIsReportedInTheServersWords(Route route) throws Exception {
        Db db = route.db;
        String url = db.fresh();
        String user = "rotated_" + Db.database(url);
        String account = user + db.pick("@'%' IDENTIFIED BY ", " SUPERUSER PASSWORD ");
        Db.sql(url, "CREATE USER " + account + "'testbed-secret'", db.pick("GRANT ALL ON *.* TO " + user, "SELECT 1"));
        try (MovableAddress address = new MovableAddress(
                        url.replace("user=holdfast", "user=" + user),
                        db.shared().port());
                Route.Clients clients = route.clients()) {
            LockClient client = clients.open(address.url());
            Db.sql(url, "ALTER USER " + account + "'another'");
            address.reset();
            await().atMost(Duration.ofSeconds(25))
                    .untilAsserted(
                            () -> assertThatThrownBy(() -> client.lock("a").tryAcquire())
                                    .isInstanceOf(LockUnavailableException.class)
                                    .hasMessageContaining(db.pick("Access denied", "password authentication failed"))
                                    .hasMessageNotContaining("testbed-secret"));
        }
    }

    private static void assertSurvivesAnUnansweredDial(LockClient client, MovableAddress address) throws Exception {
        try (Hold held = client.lock("a").acquire(Db.PATIENCE)) {
            address.ignoreDials(1);
            address.reset();
            assertOutlastsItsLease(held);
            assertThat(address.ignoredDials()).isOne();
        }
    }

    private static void assertOutlastsItsLease(Hold hold) throws InterruptedException {
        Thread.sleep(Route.LEASE.plusMillis(500));
        assertThat(hold.isValid()).isTrue();
    }
}
