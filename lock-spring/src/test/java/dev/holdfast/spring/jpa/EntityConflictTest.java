package dev.holdfast.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import dev.holdfast.LockClient;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.UnexpectedRollbackException;

/** Where a refresh would drop a write, the call fails instead. */
class EntityConflictTest extends BankCase {
    private void assertFailsBeforeTheBody() {
        assertThatThrownBy(() -> locked(() -> fail("The body ran")))
                .isInstanceOf(OptimisticLockingFailureException.class)
                .hasMessageContainingAll("Account", "id " + id, "did not run");
        assertThat(bank.getBean(LockClient.class).inspect("account:" + id)).isEmpty();
    }

    @Test
    void aModifiedEntityWhoseRowHasChangedFailsTheCallAndIsNeverSaved() {
        inRequest(() -> {
            account().name = "Ada";
            elsewhere("UPDATE account SET balance = 5 WHERE id = ?", id);
            assertFailsBeforeTheBody();
            teller.findAndAdd(id);
        });
        assertThat(stored("concat_ws(' ', name, balance)")).isEqualTo("6");
    }

    @Test
    void anOuterTransactionThatIgnoresTheConflictCannotCommitTheStaleEntity() {
        assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                    account().name = "Ada";
                    elsewhere("UPDATE account SET balance = 5 WHERE id = ?", id);
                    assertThatThrownBy(() -> locked(() -> {})).isInstanceOf(OptimisticLockingFailureException.class);
                }))
                .isInstanceOf(UnexpectedRollbackException.class);
        assertThat(stored("concat_ws(' ', name, balance)")).isEqualTo("5");
    }

    @Test
    void aModifiedCollectionThatHasAlsoChangedInTheDatabaseFailsTheCall() {
        inRequest(() -> {
            account().tags.add("ours");
            elsewhere("INSERT INTO account_tags VALUES (?, 'theirs')", id);
            assertFailsBeforeTheBody();
        });
    }

    @Test
    void anArgumentWhoseRowWasDeletedFailsTheCall() {
        inRequest(() -> {
            Account account = account();
            elsewhere("DELETE FROM account WHERE id = ?", id);
            assertThatThrownBy(() -> teller.add(account))
                    .isInstanceOf(OptimisticLockingFailureException.class)
                    .hasMessageContaining("was deleted");
            assertThat(account.balance).isZero();
        });
    }

    @Test
    void aWriteToAnEntityWhoseRowWasDeletedFailsTheCommit() {
        inRequest(() -> {
            Account account = account();
            elsewhere("DELETE FROM account WHERE id = ?", id);
            assertThatThrownBy(() -> locked(() -> account.add(1)))
                    .isInstanceOf(OptimisticLockingFailureException.class)
                    .hasMessageContaining("cannot be saved");
        });
    }

    @Test
    void anArgumentThatAFailedTransactionCannotReadAgainFailsTheCall() {
        transaction.executeWithoutResult(status -> {
            Account account = account();
            assertThatThrownBy(() -> bank.getBean(JdbcTemplate.class).execute("SELECT 1 / 0"))
                    .isInstanceOf(DataAccessException.class);
            assertThatThrownBy(() -> teller.add(account)).hasMessageContaining("transaction is aborted");
            assertThat(account.balance).isZero();
            status.setRollbackOnly();
        });
    }

    /** One place where the account keeps a number, as SQL reads and raises it, and as Java raises it. */
    private record Counter(String read, String raise, Consumer<Account> raiseInJava) {}

    private static final List<Counter> COUNTERS = List.of(
            new Counter("balance", "UPDATE account SET balance = balance + 1 WHERE id = ?", account -> account.add(1)),
            new Counter(
                    "length(city) - 4",
                    "UPDATE account SET city = city || '!' WHERE id = ?",
                    account -> account.address.city += "!"),
            new Counter(
                    "SELECT COUNT(*) FROM account_tags WHERE account_id = id",
                    "INSERT INTO account_tags VALUES (?, gen_random_uuid())",
                    account -> account.tags.add("tag" + account.tags.size())),
            new Counter(
                    "SELECT limits FROM account_limits WHERE account_id = id",
                    "UPDATE account_limits SET limits = limits + 1 WHERE account_id = ?",
                    account -> account.limits.merge("day", 1, Integer::sum)),
            new Counter(
                    "SELECT uses FROM voucher WHERE account_id = account.id",
                    "UPDATE voucher SET uses = uses + 1, version = version + 1 WHERE account_id = ?",
                    account -> account.vouchers.getFirst().uses++));

    @Test
    void inAnyMixOfChangesACallEitherSavesAllOfItsWritesOrFailsAndSavesNone() {
        elsewhere("INSERT INTO account_limits VALUES (?, 'day', 0)", id);
        elsewhere("INSERT INTO voucher VALUES (?, 0, 0, ?)", newId(), id);
        Random random = new Random(14);
        int[] expected = new int[COUNTERS.size()];
        for (int round = 0; round < 60; round++) {
            inRequest(() -> {
                Account account = account();
                for (int call = 0; call < 3; call++) {
                    if (!callWithRandomChanges(account, random, expected)) {
                        return;
                    }
                }
            });
            for (int i = 0; i < expected.length; i++) {
                assertThat(stored(COUNTERS.get(i).read()))
                        .as("%s after round %d", COUNTERS.get(i).read(), round)
                        .isEqualTo(String.valueOf(expected[i]));
            }
        }
    }

    /** Raises one counter before the call or none, one as an earlier holder, and one in the body. */
    private boolean callWithRandomChanges(Account account, Random random, int[] expected) {
        int early = random.nextInt(-COUNTERS.size(), COUNTERS.size());
        int theirs = random.nextInt(COUNTERS.size());
        int inBody = random.nextInt(COUNTERS.size());
        if (early >= 0) {
            COUNTERS.get(early).raiseInJava().accept(account);
        }
        elsewhere(COUNTERS.get(theirs).raise(), id);
        expected[theirs]++;
        try {
            locked(() -> COUNTERS.get(inBody).raiseInJava().accept(account));
        } catch (OptimisticLockingFailureException conflict) {
            assertThat(early).as("only an entity that was modified conflicts").isNotNegative();
            return false;
        }
        assertThat(early).as("two changes to one value conflict").isNotEqualTo(theirs);
        expected[inBody]++;
        if (early >= 0) {
            expected[early]++;
        }
        return true;
    }
}
