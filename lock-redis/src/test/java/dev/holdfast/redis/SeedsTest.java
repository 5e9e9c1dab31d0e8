package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SeedsTest {
    @Test
    void serversAreOneDeploymentExactlyIfAChainOfCommonMembersLinksThem() {
        Random random = new Random(5);
        for (int round = 0; round < 500; round++) {
            Map<Integer, Set<String>> known = new HashMap<>();
            for (int server = 0; server < 6; server++) {
                known.put(
                        server,
                        random.ints(random.nextInt(4), 0, 12)
                                .mapToObj(id -> "id" + id)
                                .collect(Collectors.toSet()));
            }
            Map<Integer, Integer> numbers = Seeds.number(known);

            known.forEach(
                    (server, members) -> assertThat(numbers.containsKey(server)).isEqualTo(!members.isEmpty()));
            for (int one : numbers.keySet()) {
                for (int other : numbers.keySet()) {
                    assertThat(numbers.get(one).equals(numbers.get(other)))
                            .isEqualTo(areLinked(known, one, other, known.size() - 1));
                }
            }
        }
    }

    private static boolean areLinked(Map<Integer, Set<String>> known, int from, int to, int steps) {
        return from == to
                || (steps > 0
                        && known.keySet().stream()
                                .filter(next -> next != from && !Collections.disjoint(known.get(from), known.get(next)))
                                .anyMatch(next -> areLinked(known, next, to, steps - 1)));
    }
}
