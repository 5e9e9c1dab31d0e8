package dev.holdfast.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Concurrent HTTP requests, each of which reads an entity and then changes it under a lock. */
class OpenInViewTest extends BankCase {
    @ParameterizedTest
    @ValueSource(strings = {"found-again", "passed", "future", "mono"})
    void everyIncrementOfAnEntityThatWasReadBeforeTheGrantCounts(String way) throws Exception {
        assertThat(Bank.post(bank, 6, i -> "/" + way + "/" + id)).containsOnly(200);
        assertThat(stored("balance")).isEqualTo("100");
    }

    @Test
    void transfersNeitherCreateNorDestroyMoney() throws Exception {
        long other = newAccount();
        assertThat(Bank.post(bank, 6, i -> "/transfer/" + (i % 4 == 0 ? id + "/" + other : other + "/" + id)))
                .containsOnly(200);
        assertThat(stored("balance")).isEqualTo("50");
        assertThat(accounts.findById(other).orElseThrow().balance).isEqualTo(-50);
    }
}
