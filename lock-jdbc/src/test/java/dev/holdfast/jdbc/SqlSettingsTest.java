package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.jdbc.CurrentServer.Identity;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.SingleServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Settings of the session, the tables and the server that are not the defaults. */
class SqlSettingsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            MARIADB  | SET sql_safe_updates = 1, max_join_size = 1
            MARIADB  | SET sql_select_limit = 1
            MARIADB  | SET sql_mode = 'ORACLE,EMPTY_STRING_IS_NULL'
            MARIADB  | SET timestamp = 1800000000, unique_checks = 0, foreign_key_checks = 0
            POSTGRES | SET search_path = ''; SET statement_timeout = '1min'; SET TIME ZONE 12
            """)
    void nothingThatASessionInheritsMatters(Db db, String setting) {
        String url = db.fresh();
        try (HikariDataSource pool = Db.pool(url, settings -> settings.setConnectionInitSql(setting));
                LockClient client = Db.client(pool).build();
                LockClient rival = Db.client(url).build();
                Bare bare = new Bare(pool, Bare.LONG);
                Hold first = client.lock("a").tryAcquire().orElseThrow();
                Hold second = rival.lock("b").tryAcquire().orElseThrow()) {
            assertThat(rival.lock(first.name()).tryAcquire()).isEmpty();
            assertThat(client.lock(second.name()).tryAcquire()).isEmpty();
            var claims = List.of(bare.claim("c"), bare.claim("d"));
            bare.send(ENQUEUE, claims);
            assertThat(bare.store.renew(claims).join()).hasOnlyElementsOfType(Outcome.Kept.class);
            assertThat(bare.store.claims(Name.of("b")).join().getFirst().leaseLeft())
                    .isBetween(Duration.ZERO, Duration.ofSeconds(10));
        }
    }

    /** The address check compares the two, and gives up all holds if they differ. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            POSTGRES | SET extra_float_digits = -3; SET TIME ZONE 12
            MARIADB  | SET sql_mode = 'ORACLE,EMPTY_STRING_IS_NULL', sql_select_limit = 0
            """)
    void aServerHasOneIdentityWhateverASessionInherits(Db db, String setting) throws Exception {
        try (Connection plain = DriverManager.getConnection(db.shared().url());
                Connection changed = DriverManager.getConnection(db.shared().url())) {
            Db.sql(changed, setting);
            assertThat(Identity.of(changed)).isEqualTo(Identity.of(plain));
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void aConnectionThatWasLeftReadOnlyStillWorks(Db db) {
        try (HikariDataSource pool = Db.pool(db.fresh(), settings -> settings.setReadOnly(true));
                LockClient client = Db.client(pool).build();
                Hold hold = client.lock("a").tryAcquire().orElseThrow()) {
            assertThat(hold.isValid()).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POSTGRES | ALTER SEQUENCE holdfast_lock_seq_seq CACHE 100 | CACHE 100
            POSTGRES | ALTER TABLE holdfast_session SET UNLOGGED      | SET LOGGED
            MARIADB  | ALTER TABLE holdfast_session ENGINE = MyISAM   | MyISAM
            """)
    void tablesThatCannotKeepClaimsInOrderAreRefusedByName(Db db, String change, String name) {
        String url = db.fresh();
        Db.client(url).build().close();
        Db.sql(url, change);
        assertThatThrownBy(Db.client(url)::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining(name);
    }

    @Test
    void aSequenceThatGetsACacheUnderConnectedClientsGivesNoSecondHolder() {
        String url = Db.POSTGRES.fresh();
        try (Bare early = new Bare(url, Bare.LONG);
                Bare late = new Bare(url, Bare.LONG)) {
            Db.sql(url, "ALTER SEQUENCE holdfast_lock_seq_seq CACHE 100");
            assertThatThrownBy(() -> early.send(ENQUEUE, early.claim("a"))).hasCauseInstanceOf(LockException.class);
            assertThatThrownBy(() -> late.send(ENQUEUE, late.claim("a"))).hasCauseInstanceOf(LockException.class);
            assertThatThrownBy(() -> early.send(ENQUEUE, early.claim("b"))).hasMessageContaining("CACHE 100");
        }
    }

    @Test
    @Tag("long")
    void aServerThatStopsFlushingUnderAClientGrantsNothingUntilItFlushesAgain() {
        try (SingleServer server = Db.MARIADB.start("--max-connections=50");
                LockClient client = Route.shortLeased(server.url()).build();
                Hold held = client.lock("held").tryAcquire().orElseThrow()) {
            Db.sql(server.url(), "SET GLOBAL innodb_flush_log_at_trx_commit = 2");
            await().atMost(Duration.ofSeconds(20))
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> client.lock("a").tryAcquire().ifPresent(Hold::close))
                            .hasMessageContaining("innodb_flush_log_at_trx_commit=1"));
            Db.sql(server.url(), "SET GLOBAL innodb_flush_log_at_trx_commit = 1");
            await().atMost(Db.PATIENCE).ignoreExceptions().until(() -> {
                Optional<Hold> hold = client.lock("a").tryAcquire();
                hold.ifPresent(Hold::close);
                return hold.isPresent();
            });
            assertThat(held.isValid()).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void aRecordReadsAsAbsentAsSoonAsItsLifeHasEnded(Db db) throws Exception {
        try (Bare bare = new Bare(db.fresh(), Bare.LONG)) {
            Name job = Name.of("job");
            for (int run = 0; run < 3; run++) {
                assertThat(bare.store
                                .compareAndSet(job, null, "ran", Duration.ofMillis(100))
                                .join())
                        .isTrue();
                Thread.sleep(110);
                assertThat(bare.store.read(job).join()).isNull();
            }
        }
    }
}
