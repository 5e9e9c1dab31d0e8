package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.PgBouncer;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.SingleServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An address that comes to lead to a server which has nothing to do with the first. */
@Tag("long")
class SqlMovedAddressTest {
    private static final Map<Db, SingleServer> OTHERS = new EnumMap<>(Db.class);

    @AfterAll
    static void stopServers() {
        OTHERS.values().forEach(SingleServer::close);
        OTHERS.clear();
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB_URL", "POSTGRES_POOL"})
    void aClientThatFindsAnEmptyDatabaseLosesItsHoldsAndLocksThereWithHigherTokens(Route route) throws Exception {
        String url = route.db.fresh();
        String other = twin(route.db, url);
        try (MovableAddress address = new MovableAddress(url, route.db.shared().port());
                Route.Clients clients = route.clients()) {
            LockClient client = clients.open(address.url());
            Hold held = client.lock("a").acquireAsync(Db.PATIENCE).join();
            address.moveTo(other(route.db));

            await().atMost(Duration.ofSeconds(20)).until(() -> !held.isValid());
            try (Hold next = client.lock("a").acquire(Db.PATIENCE)) {
                assertThat(next.token()).isGreaterThan(held.token());
                assertThat(Db.count(other, "holdfast_lock WHERE name = 'default/a' AND seq > 1"))
                        .isOne();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void aDatabaseWithItsOwnTablesIsAnnouncedBeforeItAnswers(Db db) throws Exception {
        String url = db.fresh();
        try (MovableAddress address = new MovableAddress(url, db.shared().port());
                Bare client = new Bare(address.url(), Bare.LONG);
                Bare resident = new Bare(twin(db, url), Bare.LONG)) {
            Name key = Name.of("job");
            resident.store.compareAndSet(key, null, "theirs", null).join();
            int before = client.resyncs.get();
            address.moveTo(other(db));
            address.reset();

            await().ignoreExceptions().until(() -> client.store.read(key).join() != null);
            assertThat(client.resyncs.get()).isGreaterThan(before);
        }
    }

    /** Behind a pooler there is no new connection to notice, and a copy's tables have the same numbers. */
    @Test
    void aPoolerThatComesToLeadToACopyGrantsNothingToTheOldSession() throws Exception {
        try (PgBouncer bouncer = PgBouncer.start()) {
            String direct = bouncer.server().url();
            Db.sql(direct, "CREATE DATABASE shop");
            new Bare(direct.replace("/postgres?", "/shop?"), Bare.LONG).close();
            Db.sql(direct, "CREATE DATABASE twin TEMPLATE shop");
            try (Bare client = new Bare(bouncer.url().replace("/postgres?", "/shop?"), Bare.LONG);
                    Connection admin = DriverManager.getConnection(direct)) {
                Db.sql(
                        admin,
                        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = 'shop'",
                        "ALTER DATABASE shop RENAME TO retired",
                        "ALTER DATABASE twin RENAME TO shop");
                int before = client.resyncs.get();
                await().atMost(Db.PATIENCE).until(() -> {
                    try {
                        assertThat(client.send(ENQUEUE, client.claim("a"))).isInstanceOf(Outcome.Failed.class);
                        return false;
                    } catch (CompletionException e) {
                        return e.getMessage().contains("Another server has taken over");
                    }
                });
                assertThat(client.resyncs.get()).isGreaterThan(before);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aUrlWhoseHostsAreSeparateWritableServersIsRefused(Route route) {
        Db db = route.db;
        String url = db.fresh();
        twin(db, url);
        String first = db.shared().address();
        String second = other(db).address();
        try (Route.Clients clients = route.clients()) {
            assertThatThrownBy(() -> clients.open(url.replace(first, first + "," + second)))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll("not one cluster", first, second);
            clients.open(url.replace(first, first + ",127.0.0.1:" + Ports.free()));
            clients.open(url.replace(first, first + "," + first));
        }
    }

    private static SingleServer other(Db db) {
        return OTHERS.computeIfAbsent(db, _ -> db.start());
    }

    /** The URL of an empty database of the same name on the other server. */
    private static String twin(Db db, String url) {
        Db.sql(other(db).url(), "CREATE DATABASE " + Db.database(url));
        return url.replace(db.shared().address(), other(db).address());
    }
}
