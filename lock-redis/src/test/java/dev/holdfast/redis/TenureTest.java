package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TenureTest {
    @Test
    void eachSlotHasTheEpochOfItsLatestArrivalAndNothingAccumulates() {
        Random random = new Random(11);
        Map<Integer, Long> arrivals = new HashMap<>();
        Tenure tenure = Tenure.NONE;
        long epoch = 1;
        for (int step = 0; step < 5000; step++) {
            epoch += random.nextInt(2);
            int changed = random.nextInt(12);
            if (changed < 8 && arrivals.remove(changed) == null) {
                arrivals.put(changed, epoch);
            }
            BitSet served = new BitSet();
            arrivals.keySet().forEach(served::set);
            tenure = tenure.next(epoch, served);

            for (int slot = 0; slot < 8; slot++) {
                assertThat(tenure.first(slot)).isEqualTo(arrivals.getOrDefault(slot, epoch));
            }
            assertThat(tenure.spans()).hasSizeLessThanOrEqualTo(arrivals.size());
        }
    }
}
