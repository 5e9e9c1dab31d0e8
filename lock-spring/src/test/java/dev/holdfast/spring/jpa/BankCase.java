package dev.holdfast.spring.jpa;

import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.context.request.WebRequest;

/** A test of the shared {@link Bank}, with an account of its own. */
@Timeout(120)
@ExtendWith(SharedServers.class)
abstract class BankCase {
    private static final AtomicLong IDS = new AtomicLong();

    ConfigurableApplicationContext bank;
    Bank.Teller teller;
    Accounts accounts;
    EntityManager entities;
    TransactionTemplate transaction;
    long id;

    @BeforeEach
    void openAccount(ConfigurableApplicationContext shared) {
        bank = shared;
        teller = bank.getBean(Bank.Teller.class);
        accounts = bank.getBean(Accounts.class);
        entities = SharedEntityManagerCreator.createSharedEntityManager(bank.getBean(EntityManagerFactory.class));
        transaction = bank.getBean(TransactionTemplate.class);
        id = newAccount();
    }

    static long newId() {
        return IDS.incrementAndGet();
    }

    long newAccount() {
        long created = newId();
        elsewhere("INSERT INTO account (id, balance, city, street) VALUES (?, 0, 'Oslo', 'Kaia')", created);
        return created;
    }

    Account account() {
        return accounts.findById(id).orElseThrow();
    }

    void locked(Runnable body) {
        teller.locked("account:" + id, body);
    }

    /** Runs this in the session that Boot's open-in-view interceptor gives a request. */
    void inRequest(Runnable controller) {
        OpenEntityManagerInViewInterceptor openInView = bank.getBean(OpenEntityManagerInViewInterceptor.class);
        WebRequest request = new ServletWebRequest(new MockHttpServletRequest());
        openInView.preHandle(request);
        try {
            controller.run();
        } finally {
            openInView.afterCompletion(request, null);
        }
    }

    /** Commits a change as an earlier holder would: outside this thread's session and transaction. */
    void elsewhere(String update, Object... values) {
        onOtherThread(() -> bank.getBean(JdbcTemplate.class).update(update, values));
    }

    /** The account's committed value of a column or an SQL expression, as text. */
    String stored(String expression) {
        return onOtherThread(() -> bank.getBean(JdbcTemplate.class)
                .queryForObject("SELECT (" + expression + ")::text FROM account WHERE id = ?", String.class, id));
    }

    private static <T> T onOtherThread(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, Thread::startVirtualThread).join();
    }
}
