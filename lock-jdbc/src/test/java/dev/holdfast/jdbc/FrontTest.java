package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Mode;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FrontTest {
    /** The codes are those of a queue whose last claim is ours. */
    @ParameterizedTest
    @CsvSource({"0 0, 0", "0 0 0 0, 2", "0 -1 -1 -1, 0", "0 -1 -1 0, 1", "-1 0 -1 -1 0 -1, 3", "2 2 2 2 2 2 2, 2"})
    void countsTheHandOversAheadOfAWaiter(String codes, int expected) {
        Front front = new Front(
                Stream.of(codes.split(" "))
                        .map(code -> new Front.Entry("id", new Mode(Integer.parseInt(code)), 1, "session", 1, ""))
                        .toList(),
                true,
                null);
        assertThat(front.handOvers(front.granted(), front.entries().size() - 1)).isEqualTo(expected);
    }
}
