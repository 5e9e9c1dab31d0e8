package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoStageTest {
    @ParameterizedTest
    @CsvSource({
        "a clean sale,     50, 1, 0, 0",
        "an item too many, 51, 1, 0, 1",
        "repeated tokens,  50, 0, 0, 1",
        "a fenced write,   50, 1, 1, 1"
    })
    void verdictFollowsTheLedger(String what, int sales, int tokenStep, int refused, int code) throws IOException {
        try (DemoStage stage = new DemoStage(Map.of())) {
            Ledger ledger = stage.restock(DemoStage.STOCK);
            for (int i = 1; i <= sales; i++) {
                assertThat(ledger.sell(sales - i, (long) i * tokenStep)).isTrue();
            }
            assertThat(ledger.sell(0, -1)).isFalse();
            stage.checkSale(ledger, new Shop.Tally(50, 150, refused, 0));
            assertThat(stage.verdict()).as(what).isEqualTo(code);
        }
    }
}
