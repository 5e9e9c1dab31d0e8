package dev.holdfast.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import java.util.Date;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Calls that lose no write, and that the refresh must therefore let through. */
class NeedlessFailureTest extends BankCase {
    @BeforeEach
    void addCard() {
        elsewhere("INSERT INTO card (id, uses) VALUES (?, 0)", id);
    }

    private Card card() {
        return entities.find(Card.class, id);
    }

    @Test
    void anEncryptedAttributeIsFreshAndIsNotTakenForAChange() {
        elsewhere("UPDATE card SET number = 'salt:old' WHERE id = ?", id);
        inRequest(() -> {
            Card card = card();
            locked(() -> card.uses++);
            elsewhere("UPDATE card SET number = 'salt:new' WHERE id = ?", id);
            locked(() -> card.uses++);
        });
        assertThat(card().number).isEqualTo("new");
        assertThat(card().uses).isEqualTo(2);
    }

    @Test
    @SuppressWarnings("JavaUtilDate") // Older entities have such attributes.
    void aDateThatTheRequestSavedIsNotTakenForAChange() {
        inRequest(() -> {
            Card card = card();
            locked(() -> card.issued = new Date(1_800_000_000_123L));
            card.uses++;
            locked(() -> card.uses++);
            elsewhere("UPDATE card SET uses = uses + 1 WHERE id = ?", id);
            locked(() -> card.uses++);
        });
        assertThat(card().uses).isEqualTo(4);
    }

    @Test
    void anEntityWhoseIdRefersToAnotherIsFreshAndIsNotTakenForAChange() {
        elsewhere("INSERT INTO holder VALUES (?, 'owner', 0), (?, 'heir', 10)", id, id);
        elsewhere("UPDATE card SET holder_account_id = id, holder_role = 'owner' WHERE id = ?", id);
        inRequest(() -> {
            Card card = card();
            card.uses++;
            elsewhere("UPDATE holder SET visits = visits + 1 WHERE account_id = ?", id);
            locked(() -> card.holder.visits++);
            elsewhere("UPDATE card SET holder_role = 'heir' WHERE id = ?", id);
            locked(() -> {
                card.holder.visits++;
                card.holder.key.account().add(1);
            });
        });
        assertThat(stored("SELECT string_agg(visits::text, ' ' ORDER BY visits) FROM holder WHERE account_id = id"))
                .isEqualTo("2 12");
        assertThat(stored("balance")).isEqualTo("1");
    }

    @Test
    void anEntityWithAnIdClassIsFresh() {
        elsewhere("INSERT INTO visitor VALUES (?, 'owner', 0)", id);
        inRequest(() -> {
            Card.Visitor visitor = entities.find(Card.Visitor.class, new Card.VisitorKey(id, "owner"));
            elsewhere("UPDATE visitor SET visits = 5 WHERE account_id = ?", id);
            locked(() -> visitor.visits++);
        });
        assertThat(stored("SELECT visits FROM visitor WHERE account_id = id")).isEqualTo("6");
    }

    @Test
    void childrenWithNoReferenceToTheirOwnerAreFreshAndCanBeAddedAndRemoved() {
        long first = newId();
        long theirs = newId();
        Card.Charge ours = new Card.Charge();
        ours.id = newId();
        elsewhere("INSERT INTO charge VALUES (?, ?, 0)", first, id);
        inRequest(() -> {
            Card card = card();
            assertThat(card.charges).hasSize(1);
            elsewhere("INSERT INTO charge VALUES (?, ?, 1)", theirs, id);
            locked(() -> card.charges.add(ours));
            locked(() -> card.charges.removeFirst());
        });
        assertThat(
                        stored(
                                "SELECT string_agg(c.id::text, ' ' ORDER BY position) FROM charge c WHERE card_id = account.id"))
                .isEqualTo(theirs + " " + ours.id);
    }

    @Test
    void aMethodWithATransactionOfItsOwnRunsAfterAStatementHasFailedInTheCallers() {
        transaction.executeWithoutResult(status -> {
            account();
            assertThatThrownBy(() -> bank.getBean(JdbcTemplate.class).execute("SELECT 1 / 0"))
                    .isInstanceOf(DataAccessException.class);
            teller.addInNewTransaction(id);
            status.setRollbackOnly();
        });
        assertThat(stored("balance")).isEqualTo("1");
    }

    @Test
    void aMethodRunsFromTheCallbacksOfACommit() {
        transaction.executeWithoutResult(status -> {
            account().add(1);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    teller.addInNewTransaction(id);
                }

                @Override
                public void afterCompletion(int outcome) {
                    teller.addInNewTransaction(id);
                }
            });
        });
        assertThat(stored("balance")).isEqualTo("3");
        assertThat(bank.getBean(LockClient.class).inspect("account:" + id)).isEmpty();
    }

    @Test
    void aPendingRemovalIsKept() {
        inRequest(() -> transaction.executeWithoutResult(status -> {
            entities.remove(card());
            teller.findAndAdd(id);
        }));
        assertThat(card()).isNull();
    }

    @Test
    void aReadOnlyTransactionSeesFreshEntities() {
        TransactionTemplate readOnly = new TransactionTemplate(transaction.getTransactionManager());
        readOnly.setReadOnly(true);
        readOnly.executeWithoutResult(status -> {
            Account account = account();
            assertThat(account.tags).isEmpty();
            elsewhere("UPDATE account SET balance = 5 WHERE id = ?", id);
            elsewhere("INSERT INTO account_tags VALUES (?, 'theirs')", id);
            locked(() -> {
                assertThat(account.balance).isEqualTo(5);
                assertThat(account.tags).containsExactly("theirs");
            });
        });
    }
}
