package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockEvent;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.local.OpenHold;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.store.RegisteredClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClosingTest extends TwoClientTest {
    private void assertNothingIsLeft(World.Machine of) {
        assertThat(of.closed).as("its threads ended").isTrue();
        assertThat(of.wire("a").open + of.wire("b").open).as("open connections").isZero();
    }

    @Test
    void anIdleClientLeavesTheClientListAndEndsAtOnce() {
        assertThat(timeOf(client::close)).isLessThan(10 * MS);
        assertThat(stored("a", RegisteredClient.LIST)).hasSize(1);
        assertThat(client.status().get(0).available()).isFalse();
        client.close();
        assertNothingIsLeft(machine);
    }

    @Test
    void everyKindOfWaiterFailsAndLeavesNoClaim() {
        take(rival.lock("x"));
        DistributedLock lock = client.lock("x");
        List<CompletableFuture<Hold>> waits =
                List.of(queue(lock), queue(client.fairLock("x")), lock.acquireAsync(Duration.ZERO));
        assertThat(timeOf(client::close)).isLessThan(20 * MS);
        assertThat(stored("x")).hasSize(1);
        assertNothingIsLeft(machine);
        waits.forEach(wait -> assertThat(failureOf(wait)).isInstanceOf(IllegalStateException.class));
        assertThat(failureOf(lock.acquireAsync(MINUTE))).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> client.list("")).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aHoldHasTheCloseWaitToFinishAndMayReEnter() {
        OpenHold hold = (OpenHold) take(client.lock("x"));
        List<Boolean> valid = new ArrayList<>();
        world.after(1_500 * MS, () -> {
            client.lock("x");
            valid.add(hold.isValid());
            hold.discard();
        });
        assertThat(timeOf(client::close)).isBetween(1_500 * MS, 1_520 * MS);
        assertThat(valid).containsExactly(true);
        assertThat(stored("x")).isEmpty();
        assertNothingIsLeft(machine);
    }

    @Test
    void theCloseWaitIsNotSpentOnTheClosingThreadsOwnHold() {
        Hold hold = own(client.lock("x"));
        assertThat(timeOf(client::close)).isLessThan(10 * MS);
        assertThat(isFree(rival.lock("x"))).isFalse();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        world.runFor(20 * MS);
        assertThat(stored("x")).isEmpty();
        assertNothingIsLeft(machine);
    }

    @Test
    void anAbandonedHoldIsToldAndKeepsItsClaimForALease() {
        AtomicBoolean told = new AtomicBoolean();
        take(client.lock("x")).onLost(() -> told.set(true));
        assertThat(timeOf(client::close)).isEqualTo(2_000 * MS);
        world.runFor(LEASE - 10 * MS);
        assertThat(told).isTrue();
        assertThat(client.status().get(0).oldestHold()).isZero();
        assertThat(stored("x")).hasSize(1);
        world.runFor(30 * MS);
        assertThat(stored("x")).isEmpty();
        assertNothingIsLeft(machine);
    }

    @Test
    void closingWaitsForASlowReleaseButNotForAStoreThatIsDown() {
        Hold hold = take(client.lock("x"));
        wire.lateRequests.put(Call.APPLY, 200 * MS);
        ((OpenHold) hold).discard();
        client.close();
        assertThat(stored("a", RegisteredClient.LIST)).hasSize(1);

        World.Machine other = world.new Machine();
        LockClient cut = other.builder("sim:a").build();
        Hold stuck = take(cut.lock("x"));
        other.cutUntil = Long.MAX_VALUE;
        CompletableFuture<Void> release = stuck.closeAsync();
        world.runFor(600 * MS);
        assertThat(timeOf(cut::close)).isLessThan(110 * MS);
        world.finish(release);
        assertNothingIsLeft(other);
    }

    @Test
    void listenersHearOfTheLastEvents() {
        List<LockEvent.Type> heard = new ArrayList<>();
        client.addListener(event -> heard.add(event.type()));
        tokenOf(client.lock("x"));
        client.close();
        world.runFor(MS);
        assertThat(heard).hasToString("[ACQUIRED, RELEASED]");
    }

    @Test
    void aClientThatCannotConnectLeavesNothingOpen() {
        for (Call call : List.of(Call.OPEN, Call.READ, Call.APPLY, Call.CLAIMS)) {
            World.Machine other = world.new Machine();
            other.wire("b").fail(call);
            LockClient.Builder both = other.builder("sim:b")
                    .set("holdfast.use.pay.names", "pay:*")
                    .set("holdfast.use.pay.url", "sim:a");
            assertThatThrownBy(both::build)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("broken pipe");
            assertNothingIsLeft(other);
            assertThat(stored("a", RegisteredClient.LIST)).hasSize(2);
            assertThat(stored("b", RegisteredClient.LIST)).isEmpty();
        }
    }

    @Test
    void aClientThatTheStoreRefusesFailsAtOnceAndOneThatMeetsAHiccupConnects() {
        World.Machine refused = world.new Machine();
        refused.wire("a").instead = request ->
                request.action() == Action.ENQUEUE ? new Outcome.Failed(new LockConfigException("no")) : null;
        assertThat(timeOf(() ->
                        assertThatThrownBy(refused.builder("sim:a")::build).isInstanceOf(LockConfigException.class)))
                .isLessThan(50 * MS);
        World.Machine unlucky = world.new Machine();
        unlucky.wire("a").refuse(Action.ENQUEUE, 20);
        assertThat(isFree(unlucky.builder("sim:a").build().lock("x"))).isTrue();
    }

    @Test
    void anOperatorsCommandsLeaveNothingOpen() {
        Stream.<Consumer<LockClient.Builder>>of(
                        LockClient.Builder::diagnose,
                        builder -> builder.raiseTokens("default", 1),
                        builder -> builder.migration("default").close())
                .forEach(command -> {
                    World.Machine operator = world.new Machine();
                    command.accept(operator.builder("sim:b").set("holdfast.migrate-to", "sim:a?namespace=n"));
                    assertNothingIsLeft(operator);
                    assertThat(operator.wire("a/n").open).isZero();
                });
    }

    @Test
    void anOperatorsCommandsThatFailLeaveNothingOpen() {
        for (String down : List.of("a", "b")) {
            World.Machine operator = world.new Machine();
            operator.wire(down).fail(Call.OPEN);
            LockClient.Builder moving = operator.builder("sim:a").set("holdfast.migrate-to", "sim:b");
            assertThatThrownBy(() -> moving.migration("default")).isInstanceOf(LockUnavailableException.class);
            assertNothingIsLeft(operator);
        }
        World.Machine operator = world.new Machine();
        assertThatThrownBy(() -> operator.builder("sim:a").raiseTokens("default", 1))
                .isInstanceOf(LockConfigException.class);
        assertNothingIsLeft(operator);
    }

    @Test
    void aClosedStoreIsSentNothingMore() {
        OpenHold hold = (OpenHold) take(client.lock("x"));
        wire.lateReplies.put(Call.APPLY, 1_000 * MS);
        hold.discard();
        world.runFor(600 * MS);
        client.close();
        Map<Call, Integer> before = Map.copyOf(wire.calls);
        world.runFor(LEASE);
        assertThat(wire.calls).isEqualTo(before);
    }
}
