package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.RegisteredClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** A hold needs three things to be fresh: its claim, its client's place on the client list, and a read of the control record. */
class ValidityTest extends TwoClientTest {
    private final Hold hold = take(client.lock("x"));

    private void assertLostWithinNineTenthsOfALease() {
        AtomicLong told = new AtomicLong();
        hold.onLost(() -> told.set(world.now()));
        world.runFor(LEASE * 8 / 10);
        assertThat(hold.isValid()).isTrue();
        world.runFor(LEASE / 10 + 110 * MS);
        assertThat(told).doesNotHaveValue(0);
        assertThat(hold.isValid()).isFalse();
    }

    @Test
    void itsOwnClaimMustBeRenewed() {
        Hold other = take(client.lock("z"));
        wire.renewal = (claim, outcome) -> claim.name().text().equals("x") ? Wire.failure() : outcome;
        assertLostWithinNineTenthsOfALease();
        assertThat(other.isValid()).isTrue();
    }

    @Test
    void itsClientsPlaceOnTheClientListMustBeRenewed() {
        wire.renewal = (claim, outcome) -> claim.name().isReserved() ? Wire.failure() : outcome;
        assertLostWithinNineTenthsOfALease();
    }

    @Test
    void theControlRecordMustBeRead() {
        wire.fail(Call.READ);
        assertLostWithinNineTenthsOfALease();
        assertThat(failureOf(client.lock("z").acquireAsync(Duration.ofMillis(300))))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("broken pipe");
        wire.failing.clear();
        assertThat(timeOf(() -> take(client.lock("z")))).isLessThan(200 * MS);
    }

    @Test
    void aSlowReadCountsFromWhenItWasSent() {
        wire.lateReplies.put(Call.READ, 2_500 * MS);
        world.runFor(2_200 * MS);
        wire.fail(Call.READ);
        world.runFor(8_700 * MS);
        assertThat(hold.isValid()).isTrue();
        world.runFor(300 * MS);
        assertThat(hold.isValid()).isFalse();
    }

    @Test
    void aClientThatIsTakenOffTheClientListLosesItsHoldsAtOnceAndRegistersAgain() {
        AtomicBoolean told = new AtomicBoolean();
        hold.onLost(() -> told.set(true));
        String id = stored("a", RegisteredClient.LIST).get(0).claim().id();
        delete("a", RegisteredClient.LIST);
        wire.listener.gone(id);
        world.runFor(MS);
        assertThat(told).isTrue();
        assertThat(client.status().get(0).available()).isFalse();
        assertThat(take(client.lock("x")).isValid()).isTrue();
        assertThat(stored("a", RegisteredClient.LIST)).hasSize(2);
    }

    @Test
    void aRenewalThatArrivesAfterALapseRevivesNothing() {
        Hold unwatched = take(client.lock("z"));
        wire.lateReplies.put(Call.RENEW, 50 * MS);
        wire.lateReplies.put(Call.READ, 50 * MS);
        world.runFor(2_000 * MS);
        while (wire.count(Call.RENEW) == 0) {
            world.runFor(MS);
        }
        machine.pausedUntil = 9_500 * MS;
        world.runFor(9_200 * MS - world.now());
        assertThat(hold.isValid()).isFalse();
        world.runFor(500 * MS);
        assertThat(unwatched.isValid()).isFalse();
    }

    @Test
    void aGrantThatArrivesAfterItsLeaseIsNotHandedOut() {
        CompletableFuture<Hold> late = client.lock("z").acquireAsync(MINUTE);
        machine.pausedUntil = world.now() + LEASE + 100 * MS;
        world.runFor(2 * MS);
        Hold theirs = take(rival.lock("z"));
        world.runFor(LEASE);
        assertThat(late).isNotDone();
        theirs.close();
        assertThat(world.finish(late).token()).isGreaterThan(theirs.token());
    }

    @Test
    void aFailedHeartbeatIsRepeatedSoonButNotAtOnce() {
        for (Call call : List.of(Call.RENEW, Call.READ)) {
            wire.fail(call);
            world.runFor(2_200 * MS);
            int before = wire.count(call);
            world.runFor(2_000 * MS);
            assertThat(wire.count(call) - before).isBetween(3, 5);
            wire.failing.clear();
            world.runFor(3_000 * MS);
        }
        assertThat(hold.isValid()).isTrue();
    }

    @Test
    void aHealthyClientRenewsFiveTimesALease() {
        int writes = wire.count(Call.WRITE);
        world.runFor(2 * LEASE + 500 * MS);
        assertThat(wire.count(Call.RENEW)).isEqualTo(10);
        assertThat(wire.count(Call.WRITE)).isEqualTo(writes);
    }

    @Test
    void aNewerLayoutStopsGrantsAndThenEndsHolds() {
        Hold blocker = take(rival.lock("z"));
        CompletableFuture<Hold> waiting = queue(client.lock("z"));
        setControl("a", "version=2");
        world.runFor(2_200 * MS);
        blocker.close();
        assertThat(failureOf(waiting)).isInstanceOf(LockConfigException.class);
        assertThat(failureOf(client.lock("free").acquireAsync(MINUTE))).isInstanceOf(LockConfigException.class);
        world.runFor(LEASE);
        assertThat(hold.isValid()).isFalse();
    }

    @Test
    void aControlRecordThatGoesBackIsRestoredAndTokensDoNotFall() {
        String old = control("a").encode();
        ControlRecord raised = control("a").raisedBy(1_000_000);
        setControl("a", raised.encode());
        world.runFor(2_200 * MS);
        for (String lost : new String[] {old, null}) {
            setControl("a", lost);
            world.runFor(2_200 * MS);
            assertThat(control("a")).isEqualTo(lost == null ? raised.carriedOverTo(ControlRecord.ABSENT) : raised);
            assertThat(tokenOf(client.lock("z"))).isGreaterThan(1_000_000);
        }
    }

    @Test
    void aClientIsUnavailableWhileItsHeartbeatFails() {
        wire.fail(Call.RENEW);
        world.runFor(2_200 * MS);
        assertThat(client.status().get(0).available()).isFalse();
        assertThat(log.last).startsWith("Cannot renew");
        wire.failing.clear();
        world.runFor(600 * MS);
        assertThat(client.status().get(0).available()).isTrue();
    }

    @Test
    void aLapseOfTheClientListShowsWithoutATick() {
        wire.renewal = (claim, outcome) -> claim.name().isReserved() ? Wire.failure() : outcome;
        world.runFor(8_500 * MS);
        assertThat(wire.count(Call.RENEW))
                .as("heartbeats, hurried by the failure")
                .isGreaterThan(10);
        machine.pausedUntil = 2 * LEASE;
        world.runFor(1_000 * MS);
        assertThat(hold.isValid()).isFalse();
    }

    @Test
    void aHeartbeatCountsInFullWhicheverOfItsRepliesComesLast() {
        for (Call slow : List.of(Call.RENEW, Call.READ)) {
            World.Machine other = world.new Machine();
            Hold held = take(other.builder("sim:a").build().lock(slow.name()));
            other.wire("a").lateReplies.put(slow, 50 * MS);
            world.runFor(2_300 * MS);
            other.cutUntil = Long.MAX_VALUE;
            world.runFor(8_500 * MS);
            assertThat(held.isValid()).isTrue();
        }
    }

    @Test
    void theShortestLeaseStillTellsItsHolderFirst() {
        for (int phase = 0; phase < 4; phase++) {
            World.Machine other = world.new Machine();
            LockClient brief = other.builder("sim:a?lease=500ms").build();
            world.runFor(phase * MS * 25);
            AtomicBoolean told = new AtomicBoolean();
            take(brief.lock("z" + phase)).onLost(() -> told.set(true));
            other.cutUntil = Long.MAX_VALUE;
            world.runFor(470 * MS);
            assertThat(told).isTrue();
        }
    }

    @Test
    void aClientThatTheClientListNoLongerTakesRefusesItsCallers() {
        wire.instead = request ->
                request.action() == Action.ENQUEUE ? new Outcome.Failed(new LockConfigException("no")) : null;
        wire.listener.gone(stored("a", RegisteredClient.LIST).get(0).claim().id());
        assertThat(timeOf(() -> assertThat(failureOf(client.lock("z").acquireAsync(MINUTE)))
                        .isInstanceOf(LockConfigException.class)))
                .isLessThan(300 * MS);
    }
}
