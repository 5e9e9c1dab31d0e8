package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The application's own DataSource. Every pool here has two connections. */
@ParameterizedClass
@EnumSource(Db.class)
class SqlDataSourceTest {
    private final Db db;
    private final String url;

    SqlDataSourceTest(Db db) {
        this.db = db;
        this.url = db.fresh();
    }

    @Test
    void poolsAtEveryIsolationLevelExcludeEachOtherOnNeighbouringNames() throws Exception {
        AtomicLongArray tokens = new AtomicLongArray(4);
        List<Callable<Integer>> nodes = new ArrayList<>();
        for (String level : List.of("READ_UNCOMMITTED", "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE")) {
            boolean autoCommit = nodes.size() % 2 == 0;
            nodes.add(() -> {
                try (HikariDataSource pool = Db.pool(url, settings -> {
                            settings.setTransactionIsolation("TRANSACTION_" + level);
                            settings.setAutoCommit(autoCommit);
                        });
                        LockClient client = Db.client(pool).build()) {
                    Callable<Integer> contender = () -> contend(client, tokens, new Random(level.length()));
                    return Db.together(List.of(contender, contender, contender)).size();
                }
            });
        }
        assertThat(Db.together(nodes)).containsOnly(3);
    }

    @Test
    void aLockNeitherJoinsNorCommitsTheCallersTransactionAndOutlastsADrainedPool() throws Exception {
        Db.sql(url, "CREATE TABLE work (id INT)");
        try (HikariDataSource pool = Db.pool(url, settings -> settings.setAutoCommit(false));
                LockClient client =
                        Db.client(pool).lease(Bare.SHORT.multipliedBy(2)).build();
                LockClient rival = Db.client(url).build();
                Connection last = pool.getConnection()) {
            Db.sql(last, "INSERT INTO work VALUES (1)");
            try (Hold hold = client.lock("a").acquire(Db.PATIENCE)) {
                assertThat(rival.lock("a").tryAcquire()).isEmpty();
                last.rollback();
                assertThat(Db.count(url, "work")).isZero();
                await().during(Bare.SHORT.multipliedBy(2)).atMost(Db.PATIENCE).until(hold::isValid);
                assertThat(rival.lock("a").tryAcquire()).isEmpty();
            }
            rival.lock("a").tryAcquire().orElseThrow().close();
        }
    }

    @Test
    void theConnectionGoesBackWithItsSettingsToAPoolThatResetsNothing() throws Exception {
        try (Connection connection = DriverManager.getConnection(url)) {
            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            connection.setAutoCommit(false);
            connection.setNetworkTimeout(Runnable::run, 77_000);
            Db.sql(
                    connection,
                    db.pick(
                            "SET sql_safe_updates = 1, sql_select_limit = 5, sql_mode = 'ANSI', timestamp = 1000000000",
                            "SET statement_timeout = '1min'"));
            connection.commit();
            List<Object> before = settings(connection);
            AtomicBoolean returned = new AtomicBoolean();
            Object lent = Proxy.newProxyInstance(
                    Db.class.getClassLoader(),
                    new Class<?>[] {Connection.class},
                    (self, method, args) -> method.getName().equals("close")
                            ? returned.getAndSet(true)
                            : Db.forward(method, connection, args));
            Object pool = Proxy.newProxyInstance(
                    Db.class.getClassLoader(),
                    new Class<?>[] {DataSource.class},
                    (self, method, args) ->
                            method.getName().equals("getConnection") ? lent : Db.forward(method, "pool", args));

            try (LockClient client = Db.client(pool).build()) {
                client.lock("a").acquire(Db.PATIENCE).close();
            }
            await().untilTrue(returned);
            assertThat(settings(connection)).isEqualTo(before);
        }
    }

    @Test
    void aGrantIsCommittedThoughTheServerOrTheUrlTurnsAutocommitOff() throws Exception {
        String lax = url + db.pick("&sessionVariables=autocommit=0", "&options=-c%20synchronous_commit=off");
        try (LockClient client = Db.client(lax).build();
                Hold hold = client.lock("a").acquire(Db.PATIENCE)) {
            assertThat(Db.count(url, "holdfast_lock WHERE seq > 1 AND name = 'default/" + hold.name() + "'"))
                    .isOne();
        }
    }

    @Test
    void aPoolOfOneIsRefused() {
        try (HikariDataSource pool = Db.pool(url, settings -> settings.setMaximumPoolSize(1))) {
            assertThatThrownBy(Db.client(pool)::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("maximumPoolSize");
        }
    }

    private static int contend(LockClient client, AtomicLongArray tokens, Random random) throws InterruptedException {
        for (int i = 0; i < 30; i++) {
            int name = random.nextInt(tokens.length());
            try (Hold hold = client.fairLock("n" + name).acquire(Db.PATIENCE)) {
                assertThat(tokens.getAndSet(name, hold.token())).isLessThan(hold.token());
                Thread.sleep(1);
                assertThat(tokens.get(name)).isEqualTo(hold.token());
            }
        }
        return 0;
    }

    private List<Object> settings(Connection connection) throws SQLException {
        List<String> server = Db.sql(
                connection,
                db.pick(
                        "SELECT CONCAT_WS(' ', @@innodb_lock_wait_timeout, @@wait_timeout, @@autocommit,"
                                + " @@sql_safe_updates, @@sql_select_limit, @@sql_mode, @@timestamp,"
                                + " /*M! @@idle_transaction_timeout, @@tx_isolation */ /*!80000 @@transaction_isolation */)",
                        "SELECT name || '=' || setting FROM pg_settings ORDER BY name"));
        connection.commit();
        return List.of(server, connection.getAutoCommit(), connection.getNetworkTimeout());
    }
}
