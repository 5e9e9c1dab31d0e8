package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.namespace;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.BareConnection;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two voters, and an observer that is attached to whichever of them follows. A tick is two seconds. */
@Tag("long")
class ObserverTest {
    private static final Duration TICK = Duration.ofSeconds(2);
    private static final List<LocalProcess> MEMBERS = new ArrayList<>();

    @BeforeAll
    static void start() {
        List<String> shared =
                new ArrayList<>(List.of("tickTime=" + TICK.toMillis(), "observerMasterPort=" + Ports.free()));
        for (int id = 1; id <= 3; id++) {
            shared.add("server.%d=127.0.0.1:%d:%d%s"
                    .formatted(id, Ports.free(), Ports.free(), id == 3 ? ":observer" : ""));
        }
        for (int id = 1; id <= 3; id++) {
            LocalProcess member = ZooKeeperServer.process(shared.toArray(String[]::new));
            MEMBERS.add(member);
            member.write("myid", Integer.toString(id));
            member.launch();
        }
        MEMBERS.forEach(LocalProcess::awaitReady);
    }

    @AfterAll
    static void stop() {
        MEMBERS.forEach(LocalProcess::close);
    }

    @Test
    void leaseOfTwoTicksLosesAWholeTick() throws Exception {
        assertThat(longestValidity(TICK.multipliedBy(2))).isPositive().isLessThanOrEqualTo(TICK);
    }

    @Test
    void leaseOfFourTicksLosesOnlyAQuarter() throws Exception {
        assertThat(longestValidity(TICK.multipliedBy(4))).isBetween(TICK.multipliedBy(2), TICK.multipliedBy(3));
    }

    /** The most time that a renewal leaves, once the session's start no longer vouches for it. */
    private static Duration longestValidity(Duration lease) throws InterruptedException {
        Map<String, ?> config = Map.of(
                "endpoints",
                List.of(MEMBERS.getLast().address()),
                "toString",
                "zookeeper",
                "namespace",
                namespace(),
                "lease",
                lease,
                "timeout",
                Fixtures.LONG);
        try (BareConnection bare = new BareConnection(new ZooKeeperBackend(), config) {}) {
            Claim claim = bare.claim("a");
            bare.take(claim);
            Thread.sleep(lease.dividedBy(2));
            long longest = Long.MIN_VALUE;
            for (int i = 0; i < 20; i++) {
                long expiresAt = ((Outcome.Kept) bare.renew(claim)).expiresAt();
                longest = Math.max(longest, expiresAt - System.nanoTime());
                Thread.sleep(50);
            }
            return Duration.ofNanos(longest);
        }
    }
}
