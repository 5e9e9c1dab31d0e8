package dev.holdfast.spi;

import static dev.holdfast.spi.ClusterCheck.UNUSED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ClusterCheckTest {
    private final ClusterCheck check = unconnected();
    private final Servers servers = new Servers();

    @AfterEach
    void close() {
        servers.check.close();
    }

    /** A review needs neither the servers nor the settings. */
    private static ClusterCheck unconnected() {
        return new ClusterCheck(null, null, () -> {});
    }

    @Test
    void strayServerIsRefusedOnlyWhileItAnswers() {
        assertThat(check.review(Map.of("a", "ours"), "ours")).isNull();
        assertThat(check.review(Map.of("a", "ours", "b", "stray"), "ours")).isInstanceOf(LockConfigException.class);
        assertThat(check.review(Map.of("a", "ours"), "ours")).isNull();
    }

    @Test
    void moveIsFollowedOnceEveryKnownAddressHasMoved() {
        check.review(Map.of("a", "old", "b", "old"), "old");
        assertThat(check.review(Map.of("a", "new"), "old")).isInstanceOf(LockConfigException.class);
        assertThat(check.review(Map.of("a", "new", "b", "new"), null)).isInstanceOf(LockUnavailableException.class);
        assertThat(check.review(Map.of(), "new")).isNull();
    }

    @Test
    void serverThatWasLastSeenUnusedDoesNotHoldUpTheOthers() {
        check.review(Map.of("a", UNUSED, "b", UNUSED), null);
        assertThat(check.review(Map.of("a", "new"), "new")).isNull();
    }

    @Test
    void silenceNeverRefusesOneClusterAndNeverAdmitsAStrayOne() {
        Random random = new Random(5);
        for (int run = 0; run < 500; run++) {
            Map<String, String> servers = Map.of("a", "ours", "b", "ours", "c", run % 2 == 0 ? "ours" : "stray");
            ClusterCheck fresh = unconnected();
            fresh.review(Map.of("a", "ours"), "ours");
            for (int round = 0; round < 20; round++) {
                Map<String, String> answers = new HashMap<>();
                List<String> endpoints = List.of("a", "b", "c");
                endpoints.stream().filter(_ -> random.nextBoolean()).forEach(at -> answers.put(at, servers.get(at)));
                String connected = servers.get(endpoints.get(random.nextInt(3)));
                boolean sawStray = "stray".equals(connected) || answers.containsValue("stray");
                assertThat(fresh.review(answers, connected) != null).isEqualTo(sawStray);
            }
        }
    }

    @Test
    void healthyClusterCostsOneDialACheck() {
        servers.checkAt("a");
        assertThat(servers.checkAt("b")).containsExactly("b");
        assertThat(servers.check.refusal()).isNull();
    }

    @Test
    void moveIsFoundInOneCheckThoughTheDialledServerIsSilent() {
        servers.clusters.remove("c");
        servers.checkAt("a");
        servers.clusters.replaceAll((_, _) -> "new");
        servers.checkAt("c");
        assertThat(servers.check.refusal()).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    void connectionThatStraysIsRefusedWithoutWaitingForTheNextDial() {
        servers.checkAt("a");
        assertThat(servers.checkAt()).isEmpty();
        servers.clusters.put("c", "stray");
        servers.connected = "stray";
        servers.checkAt();
        assertThat(servers.check.refusal()).isInstanceOf(LockConfigException.class);
    }

    /** Three servers of one cluster, and a check of them. */
    private static final class Servers implements ClusterCheck.Probe {
        final Map<String, String> clusters = new HashMap<>(Map.of("a", "ours", "b", "ours", "c", "ours"));
        final ClusterCheck check = new ClusterCheck(null, this, () -> {});
        String connected = "ours";
        private final List<String> dialled = new CopyOnWriteArrayList<>();

        /** Returns the endpoints that the check dialled. */
        List<String> checkAt(String... sample) {
            dialled.clear();
            check.check(List.of(sample), Long.MAX_VALUE);
            return dialled;
        }

        @Override
        public List<String> endpoints() {
            return List.of("a", "b", "c");
        }

        @Override
        public String clusterOfConnection() {
            return connected;
        }

        @Override
        public String clusterAt(String endpoint) {
            dialled.add(endpoint);
            return Objects.requireNonNull(clusters.get(endpoint));
        }

        @Override
        public void reconnect() {}
    }
}
