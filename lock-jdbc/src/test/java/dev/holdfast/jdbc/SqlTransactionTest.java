package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.tck.FaultProxy;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;

/** What happens when a transaction is interrupted, or loses a deadlock. */
class SqlTransactionTest {

    @ParameterizedTest
    @EnumSource(Db.class)
    void aClaimCommitsWithoutAnyReplyReachingItsClient(Db db) {
        String url = db.fresh();
        String address = db.shared().address();
        try (FaultProxy proxy = FaultProxy.to(address);
                Bare client = new Bare(url.replace(address, proxy.endpoint()), Bare.LONG)) {
            // Often enough for the driver to prepare the statements on the server. HikariCP checks an idle connection
            // with a round trip, which a stall just before the cut would bring on, so try again then.
            await().atMost(Db.PATIENCE).until(() -> {
                for (int i = 0; i < 12; i++) {
                    Claim claim = client.claim("warm");
                    client.send(ENQUEUE, claim);
                    client.send(RELEASE, claim);
                }
                proxy.cutReplies();
                Claim claim = client.claim("a");
                CompletableFuture<List<Outcome>> answer = client.store.apply(List.of(new Request(ENQUEUE, claim, 0)));
                Thread.sleep(300);
                boolean committed = Db.count(url, "holdfast_lock WHERE seq > 1 AND id = '" + claim.id() + "'") == 1;
                proxy.heal();
                answer.join();
                return committed;
            });
        }
    }

    /** MySQL's statements run here on MariaDB, whose own claim is one statement. */
    @ParameterizedTest
    @EnumSource(names = {"MYSQL", "POSTGRESQL"})
    void theServerEndsTheTransactionOfAClientFrozenBeforeItsCommit(Dialect dialect) throws Exception {
        String url = (dialect == Dialect.POSTGRESQL ? Db.POSTGRES : Db.MARIADB).fresh();
        AtomicBoolean armed = new AtomicBoolean();
        CountDownLatch frozen = new CountDownLatch(1);
        CountDownLatch thawed = new CountDownLatch(1);
        try (HikariDataSource pool = Db.pool(url, settings -> {});
                Bare rival = new Bare(url, Bare.LONG);
                Bare client = new Bare(freezing(DataSource.class, pool, armed, frozen, thawed), dialect)) {
            assertThat(client.send(ENQUEUE, client.claim("other"))).isInstanceOf(Outcome.Granted.class);
            armed.set(true);
            CompletableFuture<List<Outcome>> answer =
                    client.store.apply(List.of(new Request(ENQUEUE, client.claim("a"), 0)));
            frozen.await();

            awaitGrant(rival);
            thawed.countDown();
            assertThat(answer).failsWithin(Db.PATIENCE);
            assertThat(client.send(ENQUEUE, client.claim("a"))).isInstanceOf(Outcome.Kept.class);
        }
    }

    @Test
    void aRivalEndsAPostgresTransactionThatWasSentOnlyInPart() throws Exception {
        String url = Db.POSTGRES.fresh();
        try (Bare rival = new Bare(url, Bare.LONG);
                Connection stalled = DriverManager.getConnection(url)) {
            // An unfinished COPY leaves the server in the same state: active, and waiting for the client to send.
            Db.sql(stalled, "BEGIN", Db.lockRow("a"));
            var copy = stalled.unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY holdfast_lock FROM STDIN /* holdfast */");
            awaitGrant(rival);
            assertThatThrownBy(copy::endCopy).isInstanceOf(SQLException.class);
            stalled.abort(Runnable::run);
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void aDeadlockVictimRunsAgainUnseen(Db db) throws Exception {
        String url = db.fresh() + db.pick("", "&options=-c%20deadlock_timeout=500ms");
        try (Bare client = new Bare(url, Bare.LONG);
                Connection other = DriverManager.getConnection(url)) {
            client.send(ENQUEUE, client.claim("other"));
            // InnoDB picks the lighter transaction, and PostgreSQL the one that looks first.
            Db.sql(other, "BEGIN", db.pick("DO 0", "SET LOCAL deadlock_timeout = '1min'"));
            Db.sql(other, Db.lockRow("b"), Db.lockRow("x"), Db.lockRow("y"), Db.lockRow("z"));
            CompletableFuture<List<Outcome>> answer = client.store.apply(
                    List.of(new Request(ENQUEUE, client.claim("a"), 0), new Request(ENQUEUE, client.claim("b"), 0)));
            db.awaitBlockedClaim(url);
            Db.sql(other, Db.lockRow("a"), "ROLLBACK");
            assertThat(answer.join()).hasOnlyElementsOfType(Outcome.Granted.class);
        }
    }

    private static void awaitGrant(Bare rival) {
        await().atMost(Db.PATIENCE)
                .ignoreExceptions()
                .until(() -> rival.send(ENQUEUE, rival.claim("a")) instanceof Outcome.Granted);
    }

    /** Wraps a DataSource or a Connection so that the first COMMIT after arming waits. */
    private static <T> T freezing(
            Class<T> type, T target, AtomicBoolean armed, CountDownLatch frozen, CountDownLatch thawed) {
        return type.cast(Proxy.newProxyInstance(
                Db.class.getClassLoader(), new Class<?>[] {type}, (self, method, args) -> {
                    if (args != null
                            && args[0] instanceof String sql
                            && sql.startsWith("COMMIT")
                            && armed.getAndSet(false)) {
                        frozen.countDown();
                        thawed.await();
                    }
                    Object result = Db.forward(method, target, args);
                    return result instanceof Connection connection
                            ? freezing(Connection.class, connection, armed, frozen, thawed)
                            : result;
                }));
    }
}
