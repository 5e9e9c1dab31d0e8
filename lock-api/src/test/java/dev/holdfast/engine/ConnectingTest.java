package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Outcome;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A start that is slow, or fails. */
class ConnectingTest extends SimulatedTest {
    private final World.Machine machine = world.new Machine();
    private final Wire wire = machine.wire("a");
    private final LockClient.Builder builder = machine.builder("sim:a");

    @Test
    void aFirstTryThatTimesOutIsFollowedByAnotherUnderANewId() {
        List<String> ids = new ArrayList<>();
        wire.opening = config -> {
            ids.add(config.clientId());
            if (ids.size() == 1) {
                throw new LockUnavailableException("no answer");
            }
        };
        assertThat(take(builder.build().lock("x")).isValid()).isTrue();
        assertThat(ids).hasSize(2).doesNotHaveDuplicates();
        assertThat(stored("x").get(0).claim().id()).startsWith(ids.get(1));
    }

    @Test
    void anUnreachableStoreIsTriedTwice() {
        wire.fail(Call.OPEN);
        assertThatThrownBy(builder::build).isInstanceOf(LockUnavailableException.class);
        assertThat(wire.count(Call.OPEN)).isEqualTo(2);
    }

    @Test
    void aWrongPasswordIsTriedOnce() {
        wire.failing.put(Call.OPEN, new LockConfigException("wrong password"));
        assertThatThrownBy(builder::build).isInstanceOf(LockConfigException.class);
        assertThat(wire.count(Call.OPEN)).isEqualTo(1);
    }

    @Test
    void anInterruptEndsTheTries() {
        wire.opening = config -> {
            Thread.currentThread().interrupt();
            throw new LockUnavailableException("interrupted");
        };
        assertThatThrownBy(builder::build).isInstanceOf(LockUnavailableException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(wire.count(Call.OPEN)).isEqualTo(1);
    }

    /** On a store with one lease for all of a client's claims, the first holds get what the connect left of it. */
    @ParameterizedTest
    @ValueSource(ints = {0, 10, 50, 75, 85})
    void aLeaseThatAgedDuringTheConnectIsRenewedOnTime(int percentGone) {
        long leaseStart = machine.nanoTime() - LEASE / 100 * percentGone;
        wire.answers = (request, outcome) -> outcome instanceof Outcome.Granted granted
                ? new Outcome.Granted(granted.token(), leaseStart + LEASE)
                : outcome;
        Hold hold = take(builder.build().lock("x"));

        long due = Math.max(0, leaseStart + LEASE / 5 - machine.nanoTime());
        world.runFor(Math.max(0, due - 100 * MS));
        assertThat(wire.count(Call.RENEW)).isZero();
        world.runFor(250 * MS);
        assertThat(wire.count(Call.RENEW)).isEqualTo(1);
        world.runFor(2 * LEASE);
        assertThat(hold.isValid()).isTrue();
    }
}
