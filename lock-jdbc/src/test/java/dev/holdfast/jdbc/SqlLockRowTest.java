package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whoever inserts a lock row wins without reading, so the row must cover every claim, from first to last. */
class SqlLockRowTest {
    @ParameterizedTest
    @EnumSource(Db.class)
    void aSweepSparesALockRowThatAppearedBetweenItsStatements(Db db) throws Exception {
        String url = db.fresh();
        List<Template> sweep = new Statements(db.pick("mysql.sql", "postgresql.sql")).get("remove-unused-names");
        Map<String, ?> names = Map.of("names", List.of("default/a"));
        new Bare(url, Bare.LONG).close();
        try (Connection sweeping = transactional(url);
                Connection claiming = transactional(url)) {
            new Step(sweep.subList(0, 1), names).run(sweeping);

            // Meanwhile two claims come and go, which leaves their lock row, and a third is about to commit.
            Db.sql(url, Db.lockRow("a"), "UPDATE holdfast_lock SET contended = TRUE");
            Columns claim = new Columns();
            claim.add("third.1", "default/a");
            Dialect.of(claiming).step("add-claims", claim.values("third-1")).run(claiming);

            FutureTask<Step> rest =
                    new FutureTask<>(() -> new Step(sweep.subList(1, sweep.size()), names).run(sweeping));
            new Thread(rest).start();
            String blocked = db.blocked("DELETE");
            await().atMost(Db.PATIENCE).until(() -> rest.isDone() || Db.count(url, blocked) > 0);
            claiming.commit();
            rest.get();
            sweeping.commit();

            assertThat(Db.count(url, "holdfast_lock WHERE seq = 1")).isOne();
        }
    }

    private static Connection transactional(String url) throws Exception {
        Connection connection = DriverManager.getConnection(url);
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        connection.setAutoCommit(false);
        return connection;
    }
}
