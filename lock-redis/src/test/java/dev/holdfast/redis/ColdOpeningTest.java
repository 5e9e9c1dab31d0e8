package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColdOpeningTest {
    @ParameterizedTest
    @CsvSource({"true, true, 2", "true, false, 1", "false, true, 1"})
    void onlyAColdOpeningThatFindsNoServerIsTriedAgain(boolean cold, boolean outage, int tries) {
        RuntimeException failure = outage ? new LockUnavailableException("silent") : new LockConfigException("wrong");
        List<Loop> loops = new ArrayList<>();

        assertThatThrownBy(() -> Loop.open(
                        loop -> {
                            loops.add(loop);
                            throw failure;
                        },
                        cold))
                .isSameAs(failure);
        assertThat(loops).hasSize(tries).doesNotHaveDuplicates();
    }
}
