package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.testbed.LocalProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Db.class)
class SqlFenceTest {
    private final Db db;
    private final String url;

    SqlFenceTest(Db db) throws SQLException {
        this.db = db;
        this.url = db.fresh();
        try (HikariDataSource pool = Db.pool(url, settings -> settings.setAutoCommit(false))) {
            SqlFence.createTable(pool);
            SqlFence.createTable(pool);
        }
    }

    /** Takes the lock, and writes once the file {@code go} exists. */
    static final class Holder {
        private Holder() {}

        public static void main(String[] urls) throws Exception {
            Hold hold =
                    Db.client(urls[0]).lease(Bare.SHORT).build().lock("stock").acquire(Db.PATIENCE);
            System.out.println("holding");
            while (!Files.exists(Path.of("go"))) {
                Thread.sleep(20);
            }
            try {
                write(urls[1], hold, "paused");
            } catch (LockLostException e) {
                System.out.println(e.getMessage());
            }
            System.out.println("finished");
            System.in.read();
        }
    }

    @Test
    void refusesAHolderThatWasPausedPastItsLeaseOnAnotherStore() throws Exception {
        String locks = db.pick(Db.POSTGRES, Db.MARIADB).fresh();
        Db.sql(url, "CREATE TABLE stock (writer VARCHAR(20))");
        try (LockClient client = Db.client(locks).build();
                LocalProcess holder = new LocalProcess("holder")) {
            holder.command(Db.JAVA, "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"))
                    .command(Holder.class.getName(), locks, url)
                    .readyWhenLogged("holding")
                    .start();
            holder.pause();
            try (Hold hold = client.lock("stock").acquire(Db.PATIENCE)) {
                write(url, hold, "successor");
            }
            holder.write("go", "");
            holder.resume();
            await().atMost(Db.PATIENCE).until(() -> holder.log().contains("finished"));
            assertThat(holder.log()).contains("has seen token");
            assertThat(Db.sql(url, "SELECT writer FROM stock")).containsExactly("successor");
        }
    }

    @Test
    void countsOnlyCommittedTokensOfTheSameResource() throws Exception {
        try (Connection connection = DriverManager.getConnection(url)) {
            assertThatThrownBy(() -> SqlFence.check(connection, "a", 5)).isInstanceOf(IllegalStateException.class);
            connection.setAutoCommit(false);
            SqlFence.check(connection, "a", 9);
            connection.rollback();
            SqlFence.check(connection, "a", 5);
            SqlFence.check(connection, "a", 5);
            for (String other : List.of("A", "a ", "á", "a'; --", "é".repeat(256))) {
                SqlFence.check(connection, other, 1);
            }
            connection.commit();
            assertThatThrownBy(() -> SqlFence.check(connection, "a", 4)).isInstanceOf(LockLostException.class);
        }
    }

    @Test
    void seesANewerTokenFromInsideAnOlderSnapshot() throws Exception {
        try (Connection stale = DriverManager.getConnection(url);
                Connection newer = DriverManager.getConnection(url)) {
            stale.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            stale.setAutoCommit(false);
            newer.setAutoCommit(false);
            Db.sql(stale, "SELECT token FROM holdfast_fence");
            SqlFence.check(newer, "a", 2);
            newer.commit();
            String isolation = "SHOW VARIABLES WHERE Variable_name = 'innodb_snapshot_isolation' AND Value = 'ON'";
            boolean serverRefuses = db == Db.POSTGRES || !Db.sql(url, isolation).isEmpty();
            assertThatThrownBy(() -> SqlFence.check(stale, "a", 1))
                    .hasMessageContaining(
                            serverRefuses ? db.pick("Record has changed", "could not serialize") : "has seen token 2");
        }
    }

    @Test
    void theSnippetInTheDocsRecordsItsToken() throws Exception {
        String page = Files.readString(Path.of("../docs/backends/jdbc.md"));
        String snippet = page.split("```java", 2)[1].split("```", 2)[0];
        assertThat(Files.readString(Path.of("src/test/java/dev/holdfast/jdbc/SqlFenceTest.java")))
                .containsIgnoringWhitespaces(snippet);
        String empty = db.fresh();
        try (LockClient locks = Db.client(empty).build();
                HikariDataSource dataSource = Db.pool(empty, settings -> {})) {
            SqlFence.createTable(dataSource); // once, at start

            try (Hold hold = locks.lock("stock:42").acquire(Duration.ofSeconds(3));
                    Connection connection = dataSource.getConnection()) {
                connection.setAutoCommit(false);
                SqlFence.check(connection, hold); // throws LockLostException if a newer token was seen
                // read and write
                connection.commit();
            }
        }
        assertThat(Db.count(empty, "holdfast_fence WHERE resource = 'stock:42' AND token > 0"))
                .isOne();
    }

    private static void write(String url, Hold hold, String writer) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url)) {
            connection.setAutoCommit(false);
            SqlFence.check(connection, hold);
            Db.sql(connection, "INSERT INTO stock VALUES ('" + writer + "')");
            connection.commit();
        }
    }
}
