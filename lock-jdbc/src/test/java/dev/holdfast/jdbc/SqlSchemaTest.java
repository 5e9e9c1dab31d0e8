package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockLostException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which tables a client uses. On MariaDB a schema is a database. */
class SqlSchemaTest {
    @Test
    void aRoleWithASchemaOfItsOwnNameUsesTheTablesThatExistOrIsRefused() {
        String url = Db.POSTGRES.fresh();
        Db.sql(url, "CREATE USER billing PASSWORD 'testbed-secret'", "CREATE SCHEMA AUTHORIZATION billing");
        LockClient.Builder billing = Db.client(url.replace("user=holdfast", "user=billing"));
        try (LockClient first = Db.client(url).build();
                Hold held = first.lock("a").tryAcquire().orElseThrow()) {
            assertThatThrownBy(billing::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("public");
            Db.sql(
                    url,
                    "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO billing",
                    "GRANT UPDATE ON ALL SEQUENCES IN SCHEMA public TO billing");
            try (LockClient second = billing.build()) {
                assertThat(second.lock(held.name()).tryAcquire()).isEmpty();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void poolsWhoseConnectionsWereLeftInDifferentSchemasShareLocksAndTheFence(Db db) throws Exception {
        String url = db.fresh();
        try (HikariDataSource north = poolLeftIn(db, url, db.schema(url, "north"));
                HikariDataSource south = poolLeftIn(db, url, db.schema(url, "south"));
                LockClient first = Db.client(north).build();
                LockClient second = Db.client(south).build();
                Hold held = first.lock("a").tryAcquire().orElseThrow()) {
            SqlFence.createTable(north);
            SqlFence.createTable(south);
            try (Connection newer = north.getConnection();
                    Connection older = south.getConnection()) {
                newer.setAutoCommit(false);
                older.setAutoCommit(false);
                SqlFence.check(newer, held);
                newer.commit();
                assertThatThrownBy(() -> SqlFence.check(older, "a", held.token() - 1))
                        .isInstanceOf(LockLostException.class);
            }
            assertThat(second.lock("a").tryAcquire()).isEmpty();
        }
    }

    @Test
    void nodesThatStartTogetherInDifferentSchemasCreateOneSet() throws Exception {
        String url = Db.POSTGRES.fresh();
        List<Callable<Boolean>> nodes = Stream.of("a", "b", "c", "d")
                .map(name -> url + "&currentSchema=" + Db.POSTGRES.schema(url, name))
                .<Callable<Boolean>>map(own -> () -> {
                    Db.client(own).build().close();
                    return true;
                })
                .toList();
        Db.together(nodes);
        assertThat(Db.count(url, "pg_tables WHERE tablename = 'holdfast_lock'")).isOne();
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void twoSetsOfTablesAreRefusedByNameUntilTheSchemaIsSet(Db db) throws Exception {
        String url = db.fresh();
        String usual = db.pick(Db.database(url), "public");
        String other = db.schema(url, "other");
        try (HikariDataSource pool = poolLeftIn(db, url, other)) {
            for (String place : List.of(url, db.pick(url.replace(usual, other), url + "&currentSchema=" + other))) {
                db.runFile(place, db.pick("schema-mysql.sql", "schema-postgresql.sql"));
                db.runFile(place, db.pick("fence-mysql.sql", "fence-postgresql.sql"));
            }
            assertThatThrownBy(Db.client(pool)::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll("'" + usual + "'", "'" + other + "'", "schema");
            try (Connection connection = pool.getConnection()) {
                connection.setAutoCommit(false);
                assertThatThrownBy(() -> SqlFence.check(connection, "a", 1))
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContainingAll("'" + usual + "'", "'" + other + "'", "SqlFence.table");
                SqlFence.table(other).check(connection, "a", 7);
                connection.commit();
            }
            assertThat(Db.sql(url, "SELECT token FROM " + other + ".holdfast_fence"))
                    .containsExactly("7");
            try (LockClient client =
                            Db.client(pool).set("holdfast.schema", usual).build();
                    Hold held = client.lock("a").tryAcquire().orElseThrow()) {
                assertThat(Db.count(url, "holdfast_lock WHERE seq > 1 AND name = 'default/" + held.name() + "'"))
                        .isOne();
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            shop       | shop
            shop       | SHOP,public
            shop       | absent,%20shop
            'My, Shop' | %22My,%20Shop%22
            """)
    void anApplicationWhoseUrlNamesItsSchemaKeepsItsTablesBesideThoseOfAnother(String schema, String path)
            throws Exception {
        String other = Db.POSTGRES.fresh();
        String own = other + "&currentSchema=" + path;
        Db.sql(other, "CREATE SCHEMA \"" + schema + "\"");
        for (String url : List.of(other, own)) {
            Db.POSTGRES.runFile(url, "schema-postgresql.sql");
            Db.POSTGRES.runFile(url, "fence-postgresql.sql");
        }
        try (HikariDataSource pool = poolLeftIn(Db.POSTGRES, own, "public");
                LockClient client = Db.client(own).build();
                LockClient pooled = Db.client(pool).build();
                Hold held = client.lock("a").tryAcquire().orElseThrow();
                Connection connection = DriverManager.getConnection(own)) {
            assertThat(pooled.lock("a").tryAcquire()).isEmpty();
            assertThat(Db.count(own, "holdfast_lock WHERE seq > 1 AND name = 'default/a'"))
                    .isOne();
            connection.setAutoCommit(false);
            SqlFence.check(connection, held);
            connection.commit();
            assertThat(Db.count(own, "holdfast_fence")).isOne();
        }
        assertThatThrownBy(Db.client(other + "&currentSchema=%22$user%22,public")::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll("public", schema);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            POSTGRES | \\'\\"?/*--{d?\\
            MARIADB  | \\'\\"?/*-- #{d?
            """)
    void aSchemaThatADriverCouldReadAsAnEscapeOrACommentStaysText(Db db, String name) {
        String url = db.fresh();
        LockClient.Builder named = Db.client(url).set("holdfast.schema", db.schema(url, name));
        try (LockClient first = named.build();
                LockClient second = named.build()) {
            Hold held = first.lock("a").tryAcquire().orElseThrow();
            assertThat(second.lock("a").tryAcquire()).isEmpty();
            held.close();
            second.lock("a").acquireAsync(Db.PATIENCE).join().close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\\", "\\`?'"})
    void aSchemaWhoseEndConnectorJWouldMissIsRefused(String name) {
        String url = Db.MARIADB.fresh();
        assertThatThrownBy(Db.client(url).set("holdfast.schema", Db.MARIADB.schema(url, name))::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("backslash");
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void anySchemaAndPrefixStayTextAndKeepTheirTablesApart(Db db) throws Exception {
        String url = db.fresh();
        String schema = db.schema(url, "O'd\"d`; :x [?] {y} $1 holdfast_lock");
        LockClient.Builder named = Db.client(url).set("holdfast.schema", schema).set("holdfast.table-prefix", "shop_");
        try (LockClient usual = Db.client(url).build();
                LockClient first = named.build();
                LockClient second = named.build();
                LockClient beside =
                        Db.client(url).set("holdfast.table-prefix", "jobs_").build()) {
            Hold held = first.lock("a").acquireAsync(Db.PATIENCE).join();
            usual.lock("a").tryAcquire().orElseThrow().close();
            beside.lock("a").tryAcquire().orElseThrow().close();
            assertThat(second.lock("a").tryAcquire()).isEmpty();
            var waiting = second.lock("a").acquireAsync(Db.PATIENCE);
            assertThat(second.forceRelease("a", held.token())).isTrue();
            waiting.join().close();
        }
        assertThat(Db.sql(url, "SELECT table_schema FROM information_schema.tables WHERE table_name = 'shop_lock'"))
                .containsExactly(schema);
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void aDataSourceAndAMigrationTargetTakeTheSchemaAndThePrefix(Db db) throws Exception {
        String url = db.fresh();
        String schema = db.schema(url, "locks");
        UnaryOperator<LockClient.Builder> keys =
                builder -> builder.set("holdfast.schema", schema).set("holdfast.table-prefix", "shop_");
        LockClient.Builder moving = Db.client("mem:" + schema + db).set("holdfast.migrate-to", url);
        try (HikariDataSource pool = Db.pool(url, settings -> {});
                LockClient bridged = keys.apply(moving).build();
                LockClient pooled = keys.apply(Db.client(pool))
                        .set("holdfast.namespace", "other")
                        .build();
                Hold first = bridged.lock("a").acquire(Db.PATIENCE)) {
            assertThat(Db.count(url, schema + ".shop_lock WHERE seq > 1 AND name = 'default/" + first.name() + "'"))
                    .isOne();
            assertThat(pooled.diagnose().toString()).contains("the shop_ tables in schema '" + schema + "'");
        }
    }

    @Test
    void aMySqlUrlWithoutADatabaseNeedsTheSchemaKey() throws Exception {
        String url = Db.MARIADB.fresh();
        LockClient.Builder builder = Db.client(url.replace(Db.database(url) + "?", "?"));
        assertThatThrownBy(builder::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("names no database");
        try (LockClient client =
                        builder.set("holdfast.schema", Db.database(url)).build();
                LockClient rival = Db.client(url).build()) {
            Hold held = rival.lock("a").acquire(Db.PATIENCE);
            var waiting = client.lock("a").acquireAsync(Db.PATIENCE);
            await().until(() -> Db.count(url, "holdfast_lock WHERE name = 'default/a' AND seq > 1") == 2);
            held.close();
            waiting.join().close();
            await().until(() -> Db.count(url, "holdfast_lock WHERE name = 'default/a'") == 0);
        }
    }

    @ParameterizedTest
    @CsvSource({"table-prefix, Shop-", "table-prefix, x;drop", "schema, absent", "schema, back\\slash"})
    void aBadSchemaOrPrefixIsRefusedByItsKey(String key, String value) {
        for (Db db : Db.values()) {
            assertThatThrownBy(Db.client(db.shared().url()).set("holdfast." + key, value)::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll(key, value.substring(0, 4));
        }
    }

    /** A pool whose connections are as code that chose a tenant's schema left them. */
    private static HikariDataSource poolLeftIn(Db db, String url, String schema) throws SQLException {
        HikariDataSource pool = Db.pool(url, settings -> {});
        try (Connection one = pool.getConnection();
                Connection two = pool.getConnection()) {
            for (Connection connection : List.of(one, two)) {
                if (db == Db.MARIADB) {
                    connection.setCatalog(schema);
                } else {
                    connection.setSchema(schema);
                }
            }
        }
        return pool;
    }
}
