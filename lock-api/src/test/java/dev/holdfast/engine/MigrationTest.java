package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Migration;
import dev.holdfast.config.Scope;
import dev.holdfast.spi.Name;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.MigrationState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MigrationTest extends MigratingTest {
    @Test
    void aHoldStaysValidAndExcludesThroughEveryStep() {
        builder("sim:a").raiseTokens("default", 1L << 51);
        LockClient old = builder("sim:a").build();
        LockClient bridge = bridged("a", "b").build();
        Hold hold = take(bridge.lock("x"));
        assertThat(isFree(old.lock("x"))).isFalse();
        take(old.lock("y"));
        assertThat(isFree(bridge.lock("y"))).isFalse();
        old.close();
        world.runFor(LEASE + 100 * MS);

        assertThat(cutover(bridged("a", "b")).nextStep()).startsWith("Roll out holdfast.url=sim:b");
        LockClient moved = builder("sim:b").build();
        assertThat(isFree(moved.lock("x"))).isFalse();
        world.runFor(LEASE);
        assertThat(moved.inspect("x").orElseThrow().holders().get(0).token()).isEqualTo(hold.token());
        hold.close();
        long after = tokenOf(moved.lock("x"));
        assertThat(after).isBetween(hold.token() + 1, 1L << 53);
        assertThat(tokenOf(bridge.lock("x"))).isGreaterThan(after);
    }

    @Test
    void inAHealthyCutoverNoAcquireFailsAndGrantsBarelyPause() {
        LockClient bridge = bridged("a", "b").build();
        List<CompletableFuture<Void>> calls = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            DistributedLock lock = bridge.lock("n" + i);
            Duration wait = Duration.ofMillis(i % 2 * 100L);
            world.after(i * MS, () -> calls.add(lock.callAsync(wait, Hold::closeAsync)));
        }
        cutover(bridged("a", "b"));
        assertThat(calls).hasSizeLessThan(300);
        world.runFor(400 * MS);
        assertThat(calls).hasSize(300).allSatisfy(call -> assertThat(call).isCompletedWithValue(null));
    }

    @Test
    void tokensKeepRisingAndStaySmallOverManyMovesThereAndBack() {
        builder("sim:a").raiseTokens("default", 1L << 51);
        long last = 0;
        for (int i = 0; i < 8; i++) {
            String to = i % 2 == 0 ? "b" : "a";
            cutover(bridged(i % 2 == 0 ? "a" : "b", to));
            try (LockClient client = builder("sim:" + to).build()) {
                long token = tokenOf(client.lock("x"));
                assertThat(token).isBetween(last + 1, 1L << 52);
                last = token;
            }
        }
    }

    @Test
    void eachMistakeIsRefusedWithTheStepThatWasMissed() {
        assertRefused(bridged("a", "a")::build, "same store");
        LockClient old = builder("sim:a").build();
        LockClient bridge = bridged("a", "b").build();
        assertRefused(
                () -> cutover(bridged("a", "b")),
                "pid " + ProcessHandle.current().pid());
        assertRefused(builder("sim:b")::build, "holdfast migrate cutover");
        assertRefused(bridged("a", "c")::build, "same holdfast.migrate-to");
        assertRefused(bridged("d", "b")::build, "already has the locks");
        assertRefused(bridged("b", "a")::build, "still moving");
        assertThat(isFree(old.lock("x"))
                        && isFree(bridge.lock("x"))
                        && isFree(builder("sim:c").build().lock("x")))
                .isTrue();

        old.close();
        cutover(bridged("a", "b"));
        assertRefused(builder("sim:a")::build, "have moved from sim:a to sim:b");
        assertRefused(bridged("a", "c")::build, "have moved");
        assertRefused(() -> bridged("a", "b").migration("default").abandon(), "cannot be abandoned");
    }

    @Test
    void aTargetThatIsAlreadyInUseIsRefused() {
        LockClient early = builder("sim:b").build();
        assertRefused(bridged("a", "b")::build, "before the cutover");
        assertThat(isFree(early.lock("x"))).isTrue();
    }

    @Test
    void statusAndADryRunChangeNothing() {
        try (Migration migration = bridged("a", "b").migration("default")) {
            assertThat(migration.status().phase()).isEqualTo(Migration.Phase.NOT_STARTED);
            assertThat(migration.dryRun()).hasSize(3);
        }
        assertThat(world.finish(raw("a").records())).isEmpty();
        assertThat(world.finish(raw("b").records())).isEmpty();
    }

    @Test
    void removingTheSettingRollsBack() {
        LockClient bridge = bridged("a", "b").build();
        long before = tokenOf(bridge.lock("x"));
        Migration migration = bridged("a", "b").migration("default");
        assertRefused(migration::abandon, "still bridged");
        bridge.close();
        assertThat(tokenOf(builder("sim:a").build().lock("x"))).isGreaterThan(before);
        assertThat(migration.abandon().phase()).isEqualTo(Migration.Phase.NOT_STARTED);
        assertThat(isFree(builder("sim:b").build().lock("x"))).isTrue();
    }

    @Test
    void oneUseCaseMovesWhileTheOtherNamesStay() {
        Supplier<LockClient.Builder> payments = () -> builder("sim:a").set("holdfast.use.pay.names", "pay:*");
        LockClient unaware = builder("sim:a").build();
        long before = tokenOf(unaware.lock("pay:1"));
        LockClient.Builder moving = payments.get().set("holdfast.use.pay.migrate-to", "sim:b");
        assertRefused(() -> cutover(moving), "holdfast.use.pay.migrate-to");
        unaware.close();
        cutover(moving);

        assertRefused(builder("sim:a")::build, "'pay:*' have moved");
        LockClient moved = payments.get().set("holdfast.use.pay.url", "sim:b").build();
        assertThat(tokenOf(moved.lock("pay:1"))).isGreaterThan(before);
        take(moved.lock("stock"));
        assertThat(world.finish(raw("a").claims(Name.of("stock")))).hasSize(1);
    }

    @Test
    void anotherNamespaceCannotAdoptAFinishedMove() {
        cutover(bridged("a?namespace=shop", "b"));
        assertRefused(bridged("a?namespace=billing", "b")::build, "already has the locks");
    }

    @Test
    void abandoningAMoveBackKeepsTheFirstSeal() {
        cutover(bridged("a", "b"));
        bridged("b", "a").build().close();
        bridged("b", "a").migration("default").abandon();
        assertRefused(builder("sim:a")::build, "have moved");
    }

    @Test
    void aNodeThatSleptThroughAMoveBackDoesNotSealTheLiveStore() {
        World.Machine sleeper = world.new Machine();
        LockClient stale =
                sleeper.builder("sim:a").set("holdfast.migrate-to", "sim:b").build();
        cutover(bridged("a", "b"));
        world.runFor(LEASE);
        sleeper.pausedUntil = world.now() + 2 * LEASE;
        world.runFor(LEASE + 500 * MS);
        cutover(bridged("b", "a"));
        world.runFor(2 * LEASE);
        assertThat(isFree(builder("sim:a").build().lock("x"))).isTrue();
        assertRefused(() -> take(stale.lock("x")), "Restart this node");
    }

    @Test
    void twoMovesWithOneNumberDoNotMix() {
        Function<String, LockClient.Builder> only = name -> world.new Machine()
                .builder("")
                .set("holdfast.use." + name + ".names", name + ":*")
                .set("holdfast.use." + name + ".url", name.equals("y") ? "sim:b" : "sim:a")
                .set("holdfast.use." + name + ".migrate-to", name.equals("y") ? "sim:c" : "sim:b");
        only.apply("y").build().close();
        LockClient incoming = only.apply("z").build();
        cutover(only.apply("y"));
        assertThat(isFree(incoming.lock("z:1"))).isTrue();
    }

    @Test
    void aCutoverThatAnAbandonRacedIsFinishedByTheNext() {
        bridged("a", "b").build().close();
        ControlRecord target = ControlRecord.parse(world.finish(raw("b").read(ControlRecord.KEY)), "b");
        assertRefused(
                () -> bridged("a", "b")
                        .migration("default")
                        .cutover(step -> setControl(
                                "b", target.without(target.moves().get(0)).encode())),
                "Run the cutover again");
        assertThat(cutover(bridged("a", "b")).phase()).isEqualTo(Migration.Phase.ACTIVE);
    }

    @Test
    void aWaiterAtTheSourceGoesOnWhenThatIsSwitchedOff() {
        Hold hold = take(bridged("a", "b").build().lock("x"));
        CompletableFuture<Hold> standby = bridged("a", "b").build().lock("x").acquireAsync(MINUTE);
        cutover(bridged("a", "b"));
        world.runFor(LEASE / 2);
        world.switchedOff.add("a");
        world.runFor(2 * LEASE);
        hold.close();
        assertThat(world.finish(standby).token()).isGreaterThan(hold.token());
    }

    @Test
    void aSealChangesNoNamesBase() {
        Scope payments = new Scope(List.of("pay:*"), List.of());
        ControlRecord sealed = new ControlRecord("id", 0, 0, 7, List.of(), List.of())
                .with(new MigrationState(1, payments, MigrationState.Stage.ACTIVE, "from", "", 1_000, 0))
                .with(new MigrationState(
                        2, new Scope(List.of("*"), List.of()), MigrationState.Stage.SEALED, "to", "", 0, 0));
        assertThat(Stream.of("pay:1", "stock").map(sealed::baseOf)).containsExactly(1_000L, 7L);
    }

    @Test
    void runOnceRecordsMoveWithWhatIsLeftOfTheirLife() {
        world.finish(raw("a").compareAndSet(Name.of("job"), null, "ran", MINUTE));
        world.runFor(LEASE);
        cutover(bridged("a", "b"));
        assertThat(world.finish(raw("b").read(Name.of("job"))).lifeLeft())
                .isBetween(Duration.ofSeconds(49), Duration.ofSeconds(51));
    }

    @Test
    void aLiveBridgedClientRestoresASealThatItNeverSaw() {
        LockClient bridge = bridged("a", "b").build();
        cutover(bridged("a", "b"));
        setControl("a", null);
        world.runFor(LEASE / 2);
        assertRefused(builder("sim:a")::build, "have moved");
        assertThat(isFree(bridge.lock("x"))).isTrue();
    }

    @Test
    void aCutoverThatIsKilledAtAnyPointIsFinishedByTheNext() {
        for (int millis = 0; millis < 110; millis++) {
            String from = "from" + millis;
            String to = "to" + millis;
            try (LockClient bridge = bridged(from, to).build()) {
                long before = tokenOf(bridge.lock("x"));
                World.Machine operator = world.new Machine();
                world.after(millis * MS, () -> operator.dead = true);
                Throwable killed = catchThrowable(
                        () -> cutover(operator.builder("sim:" + from).set("holdfast.migrate-to", "sim:" + to)));
                assertThat(killed == null || killed instanceof LockUnavailableException)
                        .isTrue();
                long during = tokenOf(bridge.lock("x"));
                assertThat(cutover(bridged(from, to)).phase()).isEqualTo(Migration.Phase.ACTIVE);
                assertThat(List.of(before, during, tokenOf(bridge.lock("x"))))
                        .isSorted()
                        .doesNotHaveDuplicates();
            }
        }
    }
}
