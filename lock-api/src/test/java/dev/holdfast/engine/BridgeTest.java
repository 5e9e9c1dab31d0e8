package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Request;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.MigrationState;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How a bridged client's claims fare in the two stores. */
class BridgeTest extends MigratingTest {
    private final World.Machine machine = world.new Machine();
    private final LockClient bridge =
            machine.builder("sim:a").set("holdfast.migrate-to", "sim:b").build();
    private final DistributedLock lock = bridge.lock("x");

    private List<Integer> claims() {
        return List.of(
                stored("a", Name.of("x")).size(), stored("b", Name.of("x")).size());
    }

    private void leaveSwitching() {
        ControlRecord target = control("b");
        setControl(
                "b",
                target.with(target.moves().get(0).at(MigrationState.Stage.SWITCHING, 0, 0))
                        .encode());
    }

    private void activate() {
        cutover(bridged("a", "b"));
        world.runFor(LEASE / 4);
    }

    @Test
    void aReleaseIsVisibleInBothStoresWhicheverIsSlower() {
        for (String slow : List.of("a", "b")) {
            Hold hold = take(lock);
            assertThat(claims()).containsExactly(1, 1);
            machine.wire(slow).lateRequests.put(Call.APPLY, 100 * MS);
            assertThat(timeOf(hold::close)).isLessThan(110 * MS);
            assertThat(claims()).containsExactly(0, 0);
            machine.wire(slow).lateRequests.clear();
        }
    }

    @Test
    void aWaiterThatGivesUpLeavesTheSource() {
        take(builder("sim:a").build().lock("x"));
        queue(lock).cancel(false);
        world.runFor(10 * MS);
        assertThat(claims()).containsExactly(1, 0);
    }

    @Test
    void tokensComeFromTheSourceUntilTheCutoverEvenForAClaimThatWaitsThroughIt() {
        LockClient old = builder("sim:a").build();
        long last = Stream.generate(() -> tokenOf(old.lock("x"))).limit(5).reduce(0L, Math::max);
        old.close();
        Hold hold = take(bridged("a", "b").build().lock("x"));
        assertThat(hold.token()).isGreaterThan(last);
        CompletableFuture<Hold> waiting = queue(lock);
        activate();
        assertThat(claims()).as("the waiter keeps its place at the source").containsExactly(2, 1);
        long floor = control("b").moves().get(0).floor();
        hold.close();
        assertThat(world.finish(waiting).token()).isGreaterThan(floor);
    }

    @Test
    void beforeTheCutoverAHoldEndsWithItsClaimAtTheSource() {
        Hold deleted = take(bridge.lock("z"));
        machine.wire("a").listener.gone(stored("z").get(0).claim().id());
        assertThat(deleted.isValid()).isFalse();

        Hold lapsed = take(lock);
        machine.wire("a").fail(Call.RENEW);
        world.runFor(8_500 * MS);
        machine.pausedUntil = world.now() + LEASE;
        world.runFor(1_000 * MS);
        assertThat(lapsed.isValid()).isFalse();
    }

    @Test
    void anOutageOfEitherStoreIsNotBusyUntilTheSourceNoLongerCounts() {
        take(bridged("a", "b").build().lock("x"));
        assertThat(failureOf(lock.acquireAsync(Duration.ofSeconds(1)))).isInstanceOf(LockTimeoutException.class);
        for (String down : List.of("b", "a")) {
            machine.wire(down).fail(Call.READ);
            world.runFor(LEASE);
            assertThat(failureOf(lock.acquireAsync(Duration.ofSeconds(1))))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("broken pipe");
            machine.wire(down).failing.clear();
            world.runFor(LEASE / 4);
        }
        activate();
        machine.wire("a").fail(Call.APPLY);
        world.switchedOff.add("a");
        world.runFor(LEASE);
        assertThat(failureOf(lock.acquireAsync(Duration.ofSeconds(1)))).isInstanceOf(LockTimeoutException.class);
        assertThat(bridge.status().get(0).available()).isTrue();
    }

    @Test
    void aClaimThatWaitsForADeadSourceGoesOnAtTheCutover() {
        machine.wire("a").lateReplies.put(Call.READ, 5 * LEASE);
        world.runFor(LEASE);
        CompletableFuture<Hold> waiting = queue(lock);
        activate();
        assertThat(waiting).isCompleted();
    }

    @Test
    void aSwitchThatItsOperatorLeftIsFinishedAfterASecond() {
        long before = tokenOf(lock);
        world.runFor(3_000 * MS);
        leaveSwitching();
        assertThat(failureOf(lock.acquireAsync(Duration.ofMillis(500))))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("paused");
        CompletableFuture<Hold> waiting = queue(lock);
        assertThat(timeOf(() -> world.finish(waiting))).isBetween(300 * MS, 700 * MS);
        assertThat(waiting.join().token()).isGreaterThan(before);
        assertRefused(builder("sim:a")::build, "have moved");
    }

    @Test
    void aRepairThatFailsIsTriedAgainEachSecond() {
        leaveSwitching();
        machine.wire("a").fail(Call.WRITE);
        int before = machine.wire("a").count(Call.WRITE);
        CompletableFuture<Hold> waiting = queue(lock);
        world.runFor(4_000 * MS);
        assertThat(machine.wire("a").count(Call.WRITE) - before).isBetween(2, 4);
        machine.wire("a").failing.clear();
        assertThat(world.finish(waiting).isValid()).isTrue();
    }

    @Test
    void nothingIsGrantedOnceTheTargetHasDroppedTheMove() {
        setControl("b", control("b").without(control("b").moves().get(0)).encode());
        assertRefused(() -> take(lock), "no longer expects");
        world.runFor(10 * MS);
        assertThat(claims()).containsExactly(0, 0);
    }

    @Test
    void nothingIsGrantedOnceTheSourceIsSealedForAnotherTarget() {
        MigrationState elsewhere = new MigrationState(
                9, control("b").moves().get(0).scope(), MigrationState.Stage.SEALED, "c", "sim:c", 0, 0);
        setControl("a", control("a").with(elsewhere).encode());
        world.runFor(LEASE / 4);
        assertRefused(() -> take(lock), "have moved from sim:a to sim:c");
    }

    @Test
    void aJobsPeriodIsKeptInEveryStoreThatDecides() {
        assertThat(bridge.runOnce("before", MINUTE).run(hold -> {})).isTrue();
        assertThat(Stream.of("a", "b")
                        .map(space -> direct(space).read(Name.of("before")).join()))
                .doesNotContainNull();
        activate();
        world.switchedOff.add("a");
        assertThat(bridge.runOnce("after", MINUTE).run(hold -> {})).isTrue();
        assertThat(builder("sim:b").build().runOnce("after", MINUTE).run(hold -> {}))
                .isFalse();
    }

    @Test
    void noStoreIsAskedToKeepABridgedClaimsPlaceSinceItsTokensWouldStartAgain() {
        tokenOf(lock);
        assertThat(Stream.of("a", "b").flatMap(space -> machine.wire(space).requests.stream()))
                .isNotEmpty()
                .noneMatch(Request::inTurn);
    }
}
