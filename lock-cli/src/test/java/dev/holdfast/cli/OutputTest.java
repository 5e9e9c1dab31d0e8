package dev.holdfast.cli;

import static com.eclipsesource.json.Json.parse;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutputTest {
    @Test
    void anyTextSurvivesJsonAndReachesNoTerminalRaw() {
        Random random = new Random(6);
        for (int i = 0; i < 5_000; i++) {
            StringBuilder built = new StringBuilder();
            random.ints(random.nextInt(12), 0, i % 2 == 0 ? 0xA1 : Character.MAX_CODE_POINT)
                    .forEach(built::appendCodePoint);
            String text = built.toString();

            String json = Json.text(List.of(new Json().with("text", text).with("none", null), 7));
            assertThat(json).matches("[ -~]+").endsWith(",\"none\":null},7]");
            assertThat(parse(json).asArray().get(0).asObject().get("text").asString())
                    .isEqualTo(text);
            assertThat(Terminal.word(text)).matches("[^\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]+");
        }
    }

    @Test
    void wordIsQuotedOnlyWhereItCouldBeMisread() {
        assertThat(List.of("order:42", "a ", "-", ""))
                .map(Terminal::word)
                .containsExactly("order:42", "'a '", "'-'", "-");
    }

    @ParameterizedTest
    @CsvSource({"PT-3S, 0.0s", "PT9.56S, 9.5s", "PT61S, 1m01s", "PT2H5M, 2h05m", "PT49H, 2d01h"})
    void durationShowsItsTwoLargestUnits(Duration time, String text) {
        assertThat(Terminal.brief(time)).isEqualTo(text);
    }
}
