package dev.holdfast.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SessionLeaseTest {
    private static final long TIMEOUT = 10_000;

    @Test
    void aStandaloneServerVouchesForAWriteButNotForARead() {
        SessionLease lease = new SessionLease(0, false);
        lease.standalone(true);
        write(lease, 2_000, 2_010);
        lease.answered(4_000, 4_010, TIMEOUT);
        assertThat(lease.expiresAt(TIMEOUT)).isEqualTo(12_000);
    }

    @Test
    void anEnsembleCreditsAWriteToAnEarlierHeartbeat() {
        SessionLease lease = new SessionLease(0, false);
        write(lease, 2_000, 2_010);
        write(lease, 4_000, 4_010);
        assertThat(lease.expiresAt(TIMEOUT)).isEqualTo(10_000);
        write(lease, 6_000, 6_010);
        assertThat(lease.expiresAt(TIMEOUT)).isEqualTo(12_000);
    }

    @Test
    void aReconnectCountsOnceAWriteConfirmsIt() {
        SessionLease lease = new SessionLease(0, false);
        lease.connectionLost(4_000);
        assertThat(lease.expiresAt(TIMEOUT)).isEqualTo(10_000);
        write(lease, 5_000, 5_010);
        assertThat(lease.expiresAt(TIMEOUT)).isEqualTo(14_000);
    }

    @Test
    void aBorrowedSessionProvesNothingAtFirstAndThenStaysAheadOfTheHeartbeat() {
        SessionLease lease = new SessionLease(0, true);
        write(lease, 0, 10);
        assertThat(lease.expiresAt(TIMEOUT)).isNegative();
        for (long sent = TIMEOUT * 3 / 10; sent < 3 * TIMEOUT; sent += TIMEOUT / 5) {
            write(lease, sent, sent + 10);
            assertThat(lease.expiresAt(TIMEOUT) - TIMEOUT / 10).isGreaterThan(sent + TIMEOUT / 5 + TIMEOUT / 10);
        }
    }

    /**
     * A member reports each half tick, and may die right after any reply. An observer's report waits for a follower's. The
     * clock passes its own overflow.
     */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void neverOutlastsWhatTheLeaderHasHeard(boolean observer) {
        Random random = new Random(3);
        for (int run = 0; run < 2_000; run++) {
            long origin = Long.MAX_VALUE - random.nextInt(50_000);
            long halfTick = 1L + random.nextInt((int) TIMEOUT / 4);
            SessionLease lease = new SessionLease(origin, false);
            lease.observerDelay(!observer ? 0 : random.nextBoolean() ? 2 * halfTick : Long.MAX_VALUE);
            List<Long> arrivals = new ArrayList<>();
            long connected = 0;
            long now = 0;
            for (int i = 0; i < 40; i++) {
                long sent = now + random.nextInt(1 << random.nextInt(13));
                long arrived = sent + random.nextInt(300);
                now = arrived + random.nextInt(300);
                if (random.nextInt(10) == 0) {
                    lease.connectionLost(origin + sent);
                    connected = now;
                    continue;
                }
                arrivals.add(arrived);
                lease.answered(origin + sent, origin + now, TIMEOUT);
                if (random.nextBoolean()) {
                    lease.committed(origin + sent, TIMEOUT);
                }
                long lastReport = arrived - arrived % halfTick - (observer ? halfTick : 0);
                long heard = arrivals.stream().filter(at -> at <= lastReport).reduce(connected, Math::max);
                assertThat(lease.expiresAt(TIMEOUT) - origin).isLessThanOrEqualTo(heard + TIMEOUT);
            }
        }
    }

    private static void write(SessionLease lease, long sent, long answered) {
        lease.answered(sent, answered, TIMEOUT);
        lease.committed(sent, TIMEOUT);
    }
}
