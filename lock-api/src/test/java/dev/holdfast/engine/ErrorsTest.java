package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockEvent;
import dev.holdfast.LockException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.engine.World.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** An {@link Error} in a caller, or in a stage that a future would keep quiet about, strands no lock and no waiter. */
class ErrorsTest extends TwoClientTest {
    private final Error noMemory = new OutOfMemoryError("on purpose");
    private final Error noStack = new StackOverflowError("on purpose");

    private void assertLoggedOnce() {
        world.runFor(MS);
        assertThat(log.thrown).containsExactly(noMemory);
        log.thrown.clear();
    }

    private void assertFreed(String name) {
        world.runFor(200 * MS);
        assertThat(stored(name)).isEmpty();
    }

    @Test
    void aClientRegistersAgainThoughItRanOutOfMemoryOverAnAnswer() {
        wire.failing.put(Call.CLAIMS, new IllegalStateException() {
            @Override
            public String getMessage() {
                wire.failing.clear();
                throw noMemory;
            }
        });
        world.runFor(2 * LEASE);
        assertLoggedOnce();
        machine.cutUntil = world.now() + 2 * LEASE;
        world.runFor(2 * LEASE);

        assertThat(take(client.lock("x")).isValid()).isTrue();
    }

    @Test
    void aWaitEndsAndEventsGoOnThoughItsTimeoutRanOutOfMemory() {
        List<LockEvent.Type> events = new ArrayList<>();
        client.addListener(event -> events.add(event.type()));
        take(rival.lock("x"));
        CompletableFuture<Hold> waiting = client.lock("x").acquireAsync(Duration.ofSeconds(1));
        world.runFor(950 * MS);
        // The timer that delivers events.
        machine.failingDelay = 50 * MS;
        world.runFor(10 * MS);
        machine.errors.put(Step.SCHEDULE, noMemory);

        assertThat(failureOf(waiting)).isInstanceOf(LockException.class);
        assertLoggedOnce();
        take(client.lock("z"));
        world.runFor(100 * MS);
        assertThat(events).contains(LockEvent.Type.ACQUIRED);
    }

    @Test
    void anAsynchronousGrantThatCannotBeDeliveredIsFreed() {
        CompletableFuture<Hold> waiting = client.lock("x").acquireAsync(MINUTE);
        machine.errors.put(Step.CALLBACK, noMemory);

        assertFreed("x");
        assertThat(failureOf(waiting)).hasCause(noMemory);
    }

    @Test
    void anAsynchronousCallThatOverflowsItsStackLeavesNoHold() {
        machine.errors.put(Step.EXECUTE, noStack);
        assertThatThrownBy(() -> client.lock("x").acquireAsync(MINUTE)).isSameAs(noStack);
        world.runFor(200 * MS);
        assertFreed("x");
    }

    @Test
    void aJobWhoseStartOverflowsItsStackCanRunElsewhere() {
        machine.errors.put(Step.AWAIT, noStack);
        assertThatThrownBy(() -> client.runOnce("job", MINUTE).tryStart()).isSameAs(noStack);
        assertFreed("job");
        assertThat(rival.runOnce("job", MINUTE).run(_ -> {})).isTrue();
    }

    @Test
    void aMultiLockThatOverflowsItsStackClosesWhatItReentered() {
        Hold outer = own(client.lock("x"));
        DistributedLock both = client.lockAll(List.of("x", "z"));
        Hold blocker = take(rival.lock("z"));
        machine.errors.put(Step.EXECUTE, noStack);
        assertThatThrownBy(both::tryAcquire).isSameAs(noStack);

        outer.close();
        blocker.close();
        assertFreed("x");
        assertFreed("z");
    }
}
