package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class AnnotatedTest {
    @Test
    void reportsBothTimesAndWhatTheAnnotationAdds() throws InterruptedException {
        Options options = new Options(List.of("annotated", "--repeats", "1", "--seconds", "0.4", "--warm-up", "0"));
        assertThat(Annotated.measure(options)).containsPattern("s \\| .*s \\| -?[\\d.,]+% \\|");
    }
}
