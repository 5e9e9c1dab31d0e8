package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.redis.Sentinels.View;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** When a primary counts as vouched for. */
class WitnessTest {
    private static View sentinel(String id, int port, long epoch, String... flags) {
        return new View(id, new Address("10.0.0.1", port), epoch, Set.of(flags), 3);
    }

    private static ClusterView primary(String id, String flagsOfA) {
        return ClusterView.parse("""
                a 10.0.0.1:1@2 %s - 0 0 1 connected 0-5000 [7->-b]
                b [::1]:3@4,b.internal master - 0 0 2 connected 5001 5002-10000
                c 10.0.0.3:5@6 master - 0 0 3 connected 10001-16383
                d 10.0.0.4:7@8 slave a 0 0 1 connected
                e :0@0 master,noaddr - 0 0 0 disconnected
                """.formatted(flagsOfA).replaceAll("(?m)^(" + id + " \\S+ )", "$1myself,"));
    }

    @Test
    void aMajorityOfAllSentinelsMustCallItHealthy() {
        assertThat(Sentinels.vouch(List.of(sentinel("x", 1, 0), sentinel("y", 1, 0), sentinel("z", 1, 0, "s_down"))))
                .isTrue();
        assertThat(Sentinels.vouch(List.of(sentinel("x", 1, 0), sentinel("y", 1, 0, "s_down"))))
                .isFalse();
        assertThat(Sentinels.vouch(List.of(sentinel("x", 1, 0), sentinel("x", 1, 0))))
                .isFalse();
    }

    @Test
    void oneSentinelThatKnowsOfAFailoverOutweighsTheRest() {
        View x = sentinel("x", 1, 0);
        View y = sentinel("y", 1, 0);
        assertThat(Sentinels.vouch(List.of(x, y, sentinel("z", 1, 0, "failover_in_progress"))))
                .isFalse();
        assertThat(Sentinels.vouch(List.of(x, y, sentinel("z", 2, 1)))).isFalse();
        assertThat(Sentinels.vouch(
                        List.of(sentinel("x", 2, 1), sentinel("y", 2, 1), sentinel("z", 1, 0, "failover_in_progress"))))
                .isTrue();
    }

    @Test
    void aLeaderThatStillReconfiguresReplicasDoesNotOutweighThoseWhoKnowTheNewPrimary() {
        View leader = sentinel("x", 1, 1, "s_down", "o_down", "failover_in_progress");
        View y = sentinel("y", 2, 1);
        View z = sentinel("z", 2, 1);
        assertThat(Sentinels.vouch(List.of(leader, y, z))).isTrue();
        assertThat(Sentinels.vouch(List.of(y, z, leader))).isTrue();
        assertThat(Sentinels.vouch(
                        List.of(sentinel("x", 1, 1, "failover_in_progress"), sentinel("y", 1, 0), sentinel("z", 1, 0))))
                .isFalse();
    }

    @Test
    void onlyPrimariesVouchInACluster() {
        ClusterView itself = primary("a", "master");
        assertThat(ClusterView.vouch(List.of(itself, primary("b", "master")), "a"))
                .isTrue();
        assertThat(ClusterView.vouch(List.of(itself, itself, primary("d", "master")), "a"))
                .isFalse();
        assertThat(ClusterView.vouch(List.of(itself, primary("b", "master,fail?"), primary("c", "master,fail")), "a"))
                .isFalse();
    }
}
