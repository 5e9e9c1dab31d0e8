package dev.holdfast.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FewTest {
    @Test
    void itChangesAsAnArrayListDoes() {
        Random random = new Random(1);
        List<String> few = List.of();
        List<String> plain = new ArrayList<>();
        for (int i = 0; i < 2_000; i++) {
            String element = "e" + random.nextInt(3);
            if (random.nextInt(4) == 0) {
                few = Few.with(few, element);
                plain.add(element);
            } else {
                few = Few.without(few, element);
                plain.remove(element);
            }
            assertThat(few).isEqualTo(plain);
        }
    }
}
