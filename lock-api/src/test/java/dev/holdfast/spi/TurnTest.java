package dev.holdfast.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TurnTest {
    private static final Mode THREE = new Mode(3);

    /** The rule, said the slow way. */
    private static boolean mayGo(List<Mode> queue, int index) {
        Mode mine = queue.get(index);
        int room = mine.isShared() ? Integer.MAX_VALUE : Math.max(1, mine.code());
        return index < room && queue.subList(0, index).stream().allMatch(mine::equals);
    }

    @Test
    void aClaimGoesWhenItMayAndOtherwiseWatchesClaimsThatMustLeaveFirst() {
        Random random = new Random(3);
        List<Mode> modes = List.of(Mode.EXCLUSIVE, Mode.SHARED, THREE);
        for (int i = 0; i < 20_000; i++) {
            Mode usual = modes.get(random.nextInt(3));
            List<Mode> queue = random.ints(1 + random.nextInt(7), 0, 12)
                    .mapToObj(n -> n < 3 ? modes.get(n) : usual)
                    .toList();
            int last = queue.size() - 1;
            Turn turn = Turn.of(queue, last);
            assertThat(turn instanceof Turn.Go).as("%s", queue).isEqualTo(mayGo(queue, last));
            if (turn instanceof Turn.Wait wait) {
                List<Mode> onlyWatched = new ArrayList<>(queue.subList(wait.from(), wait.to()));
                onlyWatched.add(queue.get(last));
                assertThat(mayGo(onlyWatched, onlyWatched.size() - 1))
                        .as("%s", queue)
                        .isFalse();
            }
        }
    }

    @Test
    void anotherPermitCountIsAMismatch() {
        assertThat(Turn.of(List.of(new Mode(5), Mode.EXCLUSIVE, THREE), 2)).isEqualTo(new Turn.Mismatch(3, 5));
    }
}
