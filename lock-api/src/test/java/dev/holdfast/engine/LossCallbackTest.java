package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.recipes.NameLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class LossCallbackTest extends TwoClientTest {
    private final Hold hold = take(client.lock("x"));

    private void lose() {
        wire.listener.gone(claimId("x", 0));
    }

    @Test
    void aClaimThatIsStillStoredStaysUntilTheCallbackReturns() {
        List<String> holders = new ArrayList<>();
        String mine = claimId("x", 0);
        hold.onLost(() -> {
            world.runFor(500 * MS);
            holders.add(claimId("x", 0));
        });
        lose();
        assertThat(timeOf(() -> take(rival.lock("x")))).isBetween(500 * MS, 520 * MS);
        assertThat(holders).containsExactly(mine);
    }

    @Test
    void aCallbackThatHangsKeepsTheClaimForTheCloseWaitOrHalfALease() {
        Map.of("sim:a", 2_000 * MS, "sim:a?lease=1s", 500 * MS).forEach((url, most) -> {
            World.Machine other = world.new Machine();
            String name = "z" + most;
            List<Integer> claims = new ArrayList<>();
            take(other.builder(url).build().lock(name)).onLost(() -> {
                world.runFor(most - 20 * MS);
                claims.add(stored(name).size());
                world.runFor(40 * MS);
                claims.add(stored(name).size());
            });
            other.wire("a").listener.gone(claimId(name, 0));
            world.runFor(MS);
            assertThat(claims).containsExactly(1, 0);
        });
    }

    @Test
    void aCallbackThatThrowsStopsNeitherTheOthersNorTheRelease() {
        AtomicBoolean told = new AtomicBoolean();
        hold.onLost(() -> {
            throw new ArithmeticException();
        });
        hold.onLost(() -> told.set(true));
        lose();
        world.runFor(10 * MS);
        assertThat(told).isTrue();
        assertThat(stored("x")).isEmpty();
        assertThat(log.thrown.remove(0)).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void aCallbackThatComesAfterTheLossStillRuns() {
        AtomicInteger told = new AtomicInteger();
        lose();
        hold.onLost(told::incrementAndGet);
        world.runFor(MS);
        assertThat(told).hasValue(1);
        assertThat(log.last).contains("'x'", "was lost");
        assertThat(failureOf(hold.closeAsync())).isInstanceOf(LockLostException.class);
    }

    @Test
    void aHoldThatWasClosedIsNeverLost() {
        AtomicInteger told = new AtomicInteger();
        hold.onLost(told::incrementAndGet);
        hold.close();
        machine.cutUntil = Long.MAX_VALUE;
        world.runFor(LEASE);
        assertThat(told).hasValue(0);
    }

    @Test
    void closingAfterAPauseReportsALossThatNothingElseHasSeen() {
        machine.pausedUntil = world.now() + 2 * LEASE;
        world.runFor(LEASE);
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Test
    void maxHoldEndsAHoldToTheNanosecond() {
        NameLock lock = (NameLock) client.lock("z").maxHold(Duration.ofMillis(5));
        Hold checked = own(lock);
        world.runFor(5 * MS - 1);
        assertThat(checked.isValid()).isTrue();
        world.runFor(1);
        assertThat(checked.isValid()).isFalse();
        assertThatThrownBy(checked::ensureValid).hasMessageContaining("maxHold");
        Hold unchecked = own(lock);
        world.runFor(5 * MS);
        assertThatThrownBy(unchecked::close).hasMessageContaining("maxHold");
    }
}
