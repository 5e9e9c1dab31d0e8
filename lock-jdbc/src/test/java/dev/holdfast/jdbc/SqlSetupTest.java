package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.SingleServer;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Db.class)
class SqlSetupTest {
    private static final String PASSWORD = "p@ss #%+:/word";

    private final Db db;

    SqlSetupTest(Db db) {
        this.db = db;
    }

    @Test
    void nodesThatStartTogetherAllGetTheTables() throws Exception {
        String url = db.fresh();
        Callable<Long> node = () -> {
            try (LockClient client = Db.client(url).build();
                    Hold hold = client.lock("a").acquire(Db.PATIENCE)) {
                return hold.token();
            }
        };
        assertThat(Db.together(Stream.generate(() -> node).limit(6).toList())).doesNotHaveDuplicates();
    }

    @Test
    void theDocumentedPrivilegesAreEnoughOnceTheShippedFileHasRun() throws Exception {
        String url = db.fresh();
        String account = db.pick("least@'%'", "least");
        Db.sql(url, "CREATE USER " + account + db.pick(" IDENTIFIED BY '", " PASSWORD '") + PASSWORD + "'");
        Db.sql(
                url,
                db.pick("CREATE TABLE own (id INT)", "SELECT 1"),
                db.pick("GRANT SELECT ON own TO " + account, "SELECT 1"));
        LockClient.Builder least = Db.client(url.substring(0, url.indexOf('?')))
                .set("holdfast.username", "least")
                .set("holdfast.password", PASSWORD);
        String file = db.pick("schema-mysql.sql", "schema-postgresql.sql");
        assertThatThrownBy(least::build).isInstanceOf(LockConfigException.class).hasMessageContaining(file);

        db.runFile(url, file);
        for (String table : List.of("lock", "session", "record", "server")) {
            Db.sql(url, "GRANT SELECT, INSERT, UPDATE, DELETE ON holdfast_" + table + " TO " + account);
        }
        if (db == Db.POSTGRES) {
            String grant = "GRANT UPDATE ON SEQUENCE public.holdfast_lock_seq_seq TO ";
            assertThatThrownBy(least::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining(grant);
            Db.sql(url, grant + account);
        }
        try (LockClient first = least.build();
                LockClient second = least.build()) {
            Hold held = first.lock("a").acquireAsync(Db.PATIENCE).join();
            var waiting = second.lock("a").acquireAsync(Db.PATIENCE);
            assertThat(second.forceRelease("a", held.token())).isTrue();
            waiting.join().close();
            assertThat(first.diagnose().values().stream().flatMap(List::stream))
                    .allMatch(finding -> finding.level() == Finding.Level.OK)
                    .anyMatch(finding -> finding.subject().equals("durability"));
        }
    }

    @Test
    void theFirstLayoutOpensWithItsHoldersTokensAndRecords() throws Exception {
        String url = db.fresh();
        db.runFile(url, db.pick("layout-1-mariadb.sql", "layout-1-postgresql.sql"));
        db.runFile(url, "layout-1-rows.sql");
        Db.sql(url, "UPDATE holdfast_session SET server_id = " + db.serverId());
        Db.sql(url, "UPDATE holdfast_server SET server_id = " + db.serverId());
        try (LockClient client = Db.client(url).build();
                Bare bare = new Bare(url, Bare.LONG)) {
            assertThat(client.lock("order é").tryAcquire()).isEmpty();
            assertThat(client.readWriteLock("report").write().tryAcquire()).isEmpty();
            client.readWriteLock("report").read().tryAcquire().orElseThrow().close();
            try (Hold hold = client.lock("abandoned").acquire(Db.PATIENCE)) {
                assertThat(hold.token()).isGreaterThan((5000 + 4) * 256 + 255);
            }
            assertThat(bare.store.claims(Name.of("order é")).join().get(0).token())
                    .isEqualTo((5000 + 2) * 256);
            assertThat(bare.store.read(Name.of("job")).join().value()).isEqualTo("done");
        }
    }

    @Test
    void aLaterLayoutIsRefused() {
        String url = db.fresh();
        Db.client(url).build().close();
        Db.sql(url, "UPDATE holdfast_server SET layout = 2");
        assertThatThrownBy(Db.client(url)::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("layout 2");
    }

    @Test
    void aLeaseAboveTheFailoverGraceIsRefused() {
        LockClient.Builder builder = Db.client(db.fresh()).set("holdfast.lease", "11s");
        assertThatThrownBy(builder::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("Raise failover-grace");
        builder.set("holdfast.failover-grace", "11s").build().close();
    }

    @Test
    void aWrongAddressOrPasswordIsExplainedWithoutTheSecret() {
        String url = db.shared().url().replace("testbed-secret", "wrong-secret");
        assertThatThrownBy(Db.client(url)::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("password")
                .hasMessageNotContaining("wrong-secret")
                .hasNoCause();
        assertThatThrownBy(Db.client(url.replace(db.shared().address(), "127.0.0.1:" + Ports.free()))::build)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageNotContaining("wrong-secret");
        assertThatThrownBy(Db.client(url.replaceFirst("jdbc:\\w+", "jdbc:other"))::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("jdbc:mysql:")
                .hasMessageNotContaining("wrong-secret");
    }

    @Test
    @Tag("long")
    void aServerThatDoesNotFlushIsRefusedUnlessTheRiskIsAccepted() {
        try (SingleServer server = db.start(db.pick("--innodb-flush-log-at-trx-commit=2", "--fsync=off"))) {
            assertThatThrownBy(Db.client(server.url())::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining(db.pick("innodb_flush_log_at_trx_commit=1", "fsync=on"));
            try (LockClient client = Db.client(server.url())
                    .set("holdfast.allow-unflushed-commits", "true")
                    .build()) {
                assertThat(client.diagnose().values().stream().flatMap(List::stream))
                        .anyMatch(finding -> finding.level() == Finding.Level.ERROR);
            }
        }
    }
}
