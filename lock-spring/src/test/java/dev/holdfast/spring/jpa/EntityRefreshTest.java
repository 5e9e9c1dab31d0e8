package dev.holdfast.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.Test;

/** What the body sees of the entities that were read before the grant, and what becomes of its writes to them. */
class EntityRefreshTest extends BankCase {
    @Test
    void everyKindOfAttributeIsFreshInTheSameObject() {
        long parent = newAccount();
        inRequest(() -> {
            Account account = account();
            Account.Address address = account.address;
            elsewhere(
                    "UPDATE account SET balance = -5, city = 'Bergen', level = 'gold', parent_id = ? WHERE id = ?",
                    parent,
                    id);
            locked(() -> {
                assertThat(account()).isSameAs(account);
                assertThat(account.balance).isEqualTo(-5);
                assertThat(account.overdrawn).as("what @PostLoad derives").isTrue();
                assertThat(account.level.text).isEqualTo("gold");
                assertThat(address.city).isEqualTo("Bergen");
                address.street = "Bryggen";
                account.parent.add(7);
            });
        });
        assertThat(stored("concat_ws(' ', balance, city, street, level)")).isEqualTo("-5 Bergen Bryggen gold");
        assertThat(accounts.findById(parent).orElseThrow().balance).isEqualTo(7);
    }

    @Test
    void aWriteBackToTheValueThatWasFirstReadIsSaved() {
        inRequest(() -> {
            Account account = account();
            elsewhere("UPDATE account SET balance = 1 WHERE id = ?", id);
            locked(() -> account.balance = 0);
        });
        assertThat(stored("balance")).isEqualTo("0");
    }

    @Test
    void loadedCollectionsAreFreshAndWritesThroughAKeptReferenceAreSaved() {
        elsewhere("INSERT INTO account_tags VALUES (?, 'old')", id);
        inRequest(() -> {
            Account account = account();
            Set<String> tags = account.tags;
            assertThat(tags).containsExactly("old");
            assertThat(account.limits).isEmpty();
            elsewhere("UPDATE account_tags SET tags = 'theirs' WHERE account_id = ?", id);
            elsewhere("INSERT INTO account_limits VALUES (?, 'day', 10)", id);
            locked(() -> {
                assertThat(tags).containsExactly("theirs");
                assertThat(account.limits).containsExactly(entry("day", 10));
                assertThat(Hibernate.isInitialized(account.vouchers)).isFalse();
                tags.add("ours");
                account.limits.merge("day", 1, Integer::sum);
            });
        });
        assertThat(stored("SELECT string_agg(tags, ' ' ORDER BY tags) FROM account_tags WHERE account_id = id"))
                .isEqualTo("ours theirs");
        assertThat(stored("SELECT limits FROM account_limits WHERE account_id = id"))
                .isEqualTo("11");
    }

    @Test
    void childrenThatWereAddedChangedOrRemovedAreSeenAndAVersionedOneCanBeSaved() {
        long changed = newId();
        long removed = newId();
        long added = newId();
        elsewhere("INSERT INTO voucher VALUES (?, 0, 0, ?), (?, 0, 0, ?)", changed, id, removed, id);
        inRequest(() -> {
            List<Voucher> vouchers = account().vouchers;
            assertThat(vouchers).hasSize(2);
            elsewhere("UPDATE voucher SET uses = 5, version = 1 WHERE id = ?", changed);
            elsewhere("DELETE FROM voucher WHERE id = ?", removed);
            elsewhere("INSERT INTO voucher VALUES (?, 0, 0, ?)", added, id);
            locked(() -> {
                assertThat(vouchers).extracting(voucher -> voucher.id).containsExactlyInAnyOrder(changed, added);
                vouchers.forEach(voucher -> voucher.uses++);
            });
        });
        assertThat(stored("SELECT string_agg(uses || 'v' || version, ' ' ORDER BY v.id)"
                        + " FROM voucher v WHERE account_id = account.id"))
                .isEqualTo("6v2 1v1");
    }

    @Test
    void anEntityBehindAProxyIsFresh() {
        inRequest(() -> {
            Account proxy = accounts.getReferenceById(id);
            assertThat(proxy.getBalance()).isZero();
            elsewhere("UPDATE account SET balance = 5 WHERE id = ?", id);
            teller.add(proxy);
        });
        assertThat(stored("balance")).isEqualTo("6");
    }

    @Test
    void anEntityThatAnOuterTransactionReadIsFresh() {
        transaction.executeWithoutResult(status -> {
            Account account = account();
            elsewhere("UPDATE account SET balance = 5 WHERE id = ?", id);
            teller.add(account);
            teller.add(account);
        });
        assertThat(stored("balance")).isEqualTo("7");
    }

    @Test
    void aLockedMethodWithNoTransactionOfItsOwnSeesFreshEntities() {
        inRequest(() -> {
            Account account = account();
            elsewhere("UPDATE account SET balance = 5 WHERE id = ?", id);
            teller.lockedWithNoTransaction("account:" + id, () -> {
                account.add(1);
                accounts.save(account);
            });
        });
        assertThat(stored("balance")).isEqualTo("6");
    }

    @Test
    void anEntityWhoseRowWasDeletedIsNotFoundAgain() {
        inRequest(() -> {
            account();
            elsewhere("DELETE FROM account WHERE id = ?", id);
            locked(() -> assertThat(accounts.findById(id)).isEmpty());
        });
    }

    @Test
    void aPendingChangeAndAPendingInsertAreKeptIfNobodyChangedTheRow() {
        Voucher voucher = new Voucher();
        voucher.id = newId();
        inRequest(() -> {
            Account account = account();
            account.name = "Ada";
            account.tags.add("new");
            voucher.account = account;
            account.vouchers.add(voucher);
            teller.add(account);
        });
        assertThat(stored("concat_ws(' ', name, balance, (SELECT tags FROM account_tags WHERE account_id = id))"))
                .isEqualTo("Ada 1 new");
        assertThat(stored("SELECT COUNT(*) FROM voucher WHERE account_id = account.id"))
                .isEqualTo("1");
    }

    @Test
    void aValueThatTheColumnRoundedIsNotTakenForSomebodyElsesChange() {
        inRequest(() -> {
            Account account = account();
            locked(() -> {
                account.seen = Instant.parse("2027-01-01T00:00:00.123456789Z");
                account.rate = new BigDecimal("1.5");
                account.level = new Account.Level("gold");
            });
            account.name = "Ada";
            teller.add(account);
        });
        assertThat(stored("concat_ws(' ', name, balance, rate)")).isEqualTo("Ada 1 1.50");
    }
}
