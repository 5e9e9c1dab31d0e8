package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Migration;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.store.MigrationState;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The operator's steps, when something else happens between them. */
class CutoverTest extends MigratingTest {
    private final World.Machine operator = world.new Machine();
    private final Migration migration =
            operator.builder("sim:a").set("holdfast.migrate-to", "sim:b").migration("default");

    @Test
    void aClientThatSlipsInBeforeTheSealStopsTheCutoverAndIsGrantedNothingMore() {
        LockClient bridge = bridged("a", "b").build();
        Hold hold = take(bridge.lock("x"));
        List<CompletableFuture<Hold>> waits = new ArrayList<>();
        operator.wire("a").lateRequests.put(Call.WRITE, 300 * MS);
        world.after(100 * MS, () -> waits.add(queue(builder("sim:a").build().lock("x"))));
        assertRefused(() -> migration.cutover(step -> {}), "alone");
        assertThat(migration.status().phase()).isEqualTo(Migration.Phase.SEALED);
        world.runFor(LEASE / 4);
        hold.close();
        assertRefused(() -> world.finish(waits.get(0)), "have moved");
        bridge.close();
        assertRefused(migration::abandon, "cannot be abandoned");
    }

    @Test
    void statusAndADryRunNameWhatIsInTheWay() {
        try (LockClient old = builder("sim:a").build()) {
            assertThat(migration.status().nextStep()).startsWith("Roll out holdfast.migrate-to");
            assertRefused(migration::dryRun, "alone");
            assertThat(isFree(old.lock("x"))).isTrue();
        }
        assertThat(migration.status().nextStep()).contains("migrate cutover");
        builder("sim:b").build();
        assertRefused(migration::dryRun, "before the cutover");
    }

    @Test
    void bothKindsOfClientMayJoinAfterTheCutoverAndEachIsListedOnce() {
        world.finish(raw("a").compareAndSet(Name.of("job"), null, "ran", MINUTE));
        List<String> steps = new ArrayList<>();
        migration.cutover(steps::add);
        assertThat(steps).containsExactly("Sealed sim:a.", "Copied 1 run-once records.", "Made sim:b active.");
        take(builder("sim:b").build().lock("x"));
        assertThat(isFree(bridged("a", "b").build().lock("x"))).isFalse();
        assertThat(migration.status().clients())
                .extracting(Migration.Client::bridgesTo)
                .containsExactly("sim:b", "");
    }

    @Test
    void tokensGoOnFromASourceWhoseOwnAreLarge() {
        long large = 1L << 50;
        operator.wire("a").oneSequence = false;
        operator.wire("a").instead = request -> request.action() == Action.TRY ? new Outcome.Granted(large, 0) : null;
        migration.cutover(step -> {});
        assertThat(tokenOf(builder("sim:b").build().lock("x")))
                .as("above those of names that are ahead of the probe, too")
                .isGreaterThan(large + (1L << 32));
    }

    @Test
    void aTokenBelowTheMovesFloorIsNeverHandedOut() {
        migration.cutover(step -> {});
        long floor = Outcome.Granted.tokenOf(9);
        setControl(
                "b",
                control("b")
                        .with(control("b").moves().get(0).at(MigrationState.Stage.ACTIVE, 0, floor))
                        .encode());
        assertThat(tokenOf(builder("sim:b").build().lock("x"))).isEqualTo(floor);
    }

    @Test
    void aStoreThatForgotTheMoveBackIsNotTakenForActive() {
        migration.cutover(step -> {});
        String stale = control("b").encode();
        cutover(bridged("b", "a"));
        setControl("b", stale);
        long last;
        try (LockClient client = builder("sim:a").build()) {
            last = tokenOf(client.lock("x"));
        }
        migration.cutover(step -> {});
        assertThat(tokenOf(builder("sim:b").build().lock("x"))).isGreaterThan(last);
        assertThat(control("b").moves()).as("earlier moves are forgotten").hasSize(1);
    }

    @Test
    void aChangeToTheControlRecordThatLosesARaceIsMadeAgain() {
        builder("sim:c").build().close();
        operator.wire("c").lateRequests.put(Call.WRITE, 200 * MS);
        world.after(
                100 * MS, () -> setControl("c", control("c").revoking("someone").encode()));
        operator.builder("sim:c").raiseTokens("default", 1L << 50);
        assertThat(tokenOf(builder("sim:c").build().lock("x"))).isGreaterThan(1L << 50);
    }

    @Test
    void aTargetWhoseOwnTokensAreLargeGetsNoBaseThatItCouldLose() {
        long large = 1L << 52;
        operator.wire("b").instead = request -> request.action() == Action.TRY ? new Outcome.Granted(large, 0) : null;
        migration.cutover(step -> {});
        assertThat(control("b").tokenOf("x", large)).isEqualTo(large);
    }

    @Test
    void tokensAreNotRaisedOnceAClientCouldHaveJoined() {
        operator.wire("c").lateReplies.put(Call.READ, 600 * MS);
        assertThatThrownBy(() -> operator.builder("sim:c?lease=500ms").raiseTokens("default", 1L << 50))
                .hasMessageContaining("too slow");
        assertThat(control("c").base()).isZero();
    }

    @Test
    void raisedTokensStayCloseToWhatWasAskedFor() {
        long large = 1L << 51;
        operator.wire("c").instead = request ->
                request.action() == Action.TRY ? new Outcome.Granted(large, operator.nanoTime() + LEASE) : null;
        operator.builder("sim:c").raiseTokens("default", 2 * large);
        assertThat(control("c").tokenOf("x", large)).isBetween(2 * large + 1, 2 * large + (1L << 33));
    }
}
