package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.local.Holds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Work that began under a lost hold must not go on under a fresh token. */
class LostHoldsTest extends ThreadedTest {
    private static final Duration INSTANT = Duration.ofNanos(1);

    private final DistributedLock lock = client.lock("x");

    private static void assertRefused(DistributedLock nested) {
        assertThatThrownBy(() -> nested.acquire(LONG))
                .isInstanceOf(LockLostException.class)
                .hasMessageContainingAll("was lost", "Close that hold");
    }

    private static void closeLost(Hold hold) {
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    /** Loses a hold of "x" at once, as when the store reports that its claim is gone. */
    private static void lose(Hold hold) {
        Holds.lose(hold, "x");
    }

    @Test
    void noKindOfReEntryGetsANewGrantUntilTheLostHoldIsClosed() throws Exception {
        List<DistributedLock> kinds = List.of(
                lock,
                lock.maxHold(LONG),
                client.fairLock("x"),
                client.readWriteLock("x").read(),
                client.lockAll(List.of("a", "x")));
        for (DistributedLock kind : kinds) {
            Hold outer = kind.acquire(LONG);
            Hold inner = kind.acquire(LONG);
            lose(outer);
            rival.lock("x").acquire(LONG).close();
            kinds.forEach(LostHoldsTest::assertRefused);
            closeLost(inner);
            assertRefused(kind);
            closeLost(outer);
            assertThat(client.status().get(0).holders()).isZero();
            assertThat(lock.call(LONG, Hold::isValid)).isTrue();
        }
    }

    @Test
    void otherThreadsNamesAndAsynchronousCallersGoOn() throws Exception {
        Hold outer = lock.acquire(LONG);
        lose(outer);
        assertThat(new Call<>(() -> lock.call(LONG, Hold::isValid)).result()).isTrue();
        assertThat(client.lock("y").call(LONG, Hold::isValid)).isTrue();
        lock.callAsync(LONG, Hold::closeAsync).get();
        closeLost(outer);
    }

    @Test
    void aFixedLeaseThatIsLeftToExpireStopsOnlyAnAcquireThatHasNone() throws Exception {
        List<Hold> left = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            left.add(lock.maxHold(INSTANT).acquire(LONG));
        }
        assertRefused(lock);
        assertThat(left).extracting(Hold::token).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void aCallThatOverrunsItsFixedLeaseStopsEveryAcquire() {
        for (DistributedLock outer : List.of(lock, client.lockAll(List.of("a", "x")))) {
            assertThatThrownBy(() -> outer.maxHold(Duration.ofMillis(200)).call(LONG, hold -> {
                        until(() -> !hold.isValid());
                        until(() -> client.status().get(0).holders() == 0);
                        return lock.maxHold(LONG).acquire(LONG);
                    }))
                    .hasMessageContaining("Close that hold");
        }
    }
}
