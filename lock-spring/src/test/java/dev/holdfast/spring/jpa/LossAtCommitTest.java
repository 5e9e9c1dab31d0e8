package dev.holdfast.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.LockLostException;
import dev.holdfast.spring.CurrentHold;
import dev.holdfast.spring.LockLostAfterCommitException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** The body has returned, the database makes its transaction wait, and meanwhile the hold is lost. */
class LossAtCommitTest extends BankCase {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLossWhileTheFlushWaitsForARowRollsBack(boolean inOuterTransaction) throws SQLException {
        Throwable failure = loseWhileBlockedBy(
                "SELECT * FROM account WHERE id = " + id + " FOR UPDATE",
                inOuterTransaction,
                () -> account().add(1));
        assertThat(stored("balance")).isEqualTo("0");
        assertThat(failure).isInstanceOf(LockLostException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLossWhileTheCommitItselfWaitsIsToldApartFromARollback(boolean inOuterTransaction) throws SQLException {
        String insert = "INSERT INTO receipt VALUES (" + id + ")";
        Throwable failure = loseWhileBlockedBy(insert, inOuterTransaction, () -> {
            account().add(1);
            bank.getBean(JdbcTemplate.class).update(insert);
        });
        assertThat(stored("balance")).isEqualTo("1");
        assertThat(failure)
                .isInstanceOf(LockLostAfterCommitException.class)
                .isNotInstanceOf(LockException.class)
                .hasNoCause()
                .hasMessageContaining("brief:" + id);
    }

    /** Returns what the caller gets. */
    private Throwable loseWhileBlockedBy(String blocker, boolean inOuterTransaction, Runnable body)
            throws SQLException {
        CompletableFuture<Hold> hold = new CompletableFuture<>();
        Runnable call = () -> teller.locked("brief:" + id, () -> {
            hold.complete(CurrentHold.get());
            body.run();
        });
        Runnable caller = inOuterTransaction ? () -> transaction.executeWithoutResult(status -> call.run()) : call;
        try (Connection other = bank.getBean(DataSource.class).getConnection();
                Statement statement = other.createStatement()) {
            other.setAutoCommit(false);
            statement.execute(blocker);
            CompletableFuture<Throwable> outcome =
                    CompletableFuture.supplyAsync(() -> catchThrowable(caller::run), Thread::startVirtualThread);
            Awaitility.await()
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> stored("SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
                                    + " AND datname = current_database()")
                            .equals("1"));
            assertThat(bank.getBean(LockClient.class)
                            .forceRelease("brief:" + id, hold.join().token()))
                    .isTrue();
            Awaitility.await()
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> !hold.join().isValid());
            other.rollback();
            return outcome.join();
        }
    }
}
