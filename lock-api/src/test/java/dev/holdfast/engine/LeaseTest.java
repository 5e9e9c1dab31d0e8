package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockLostException;
import dev.holdfast.local.Caller;
import dev.holdfast.local.LostHolds;
import dev.holdfast.recipes.NameLock;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.store.ControlRecord;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class LeaseTest extends TwoClientTest {
    @Test
    void aHoldOutlivesManyLeases() {
        Hold hold = take(client.lock("x"));
        world.runFor(5 * LEASE);
        assertThat(hold.isValid()).isTrue();
        assertThat(world.finish(rival.lock("x").tryAcquireAsync(Duration.ZERO))).isEmpty();
    }

    @Test
    void aHolderThatIsCutOffIsToldWellBeforeTheRivalIsGranted() {
        Hold hold = take(client.lock("x"));
        AtomicLong toldAt = new AtomicLong();
        hold.onLost(() -> toldAt.set(world.now()));
        world.runFor(LEASE / 2);
        machine.cutUntil = world.now() + 2 * LEASE;
        long cutAt = world.now();

        assertThat(tokenOf(rival.lock("x"))).isGreaterThan(hold.token());
        assertThat(toldAt.get()).isBetween(cutAt + LEASE / 2, world.now() - LEASE / 15);
        assertThat(world.now() - cutAt).isLessThan(LEASE + 600 * MS);
        assertThat(client.status().get(0).available()).isFalse();

        world.runFor(2 * LEASE);
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class).hasMessageContaining("not renewed");
        assertThat(take(client.lock("x")).isValid()).isTrue();
    }

    @Test
    void aHoldRidesOutAnOutageShorterThanItsLease() {
        Hold hold = take(client.lock("x"));
        machine.cutUntil = world.now() + LEASE / 2;
        world.runFor(2 * LEASE);
        assertThat(hold.isValid()).isTrue();
    }

    @Test
    void aPausedHolderIsInvalidWithoutRunningAnything() {
        Hold hold = take(client.lock("x"));
        machine.pausedUntil = world.now() + 2 * LEASE;
        take(rival.lock("x"));
        assertThat(hold.isValid()).isFalse();
    }

    @Test
    void aLossAfterAPauseGivesItsCauseOnce() {
        Hold hold = take(client.lock("x"));
        machine.pausedUntil = world.now() + 2 * LEASE;
        world.runFor(3 * LEASE);
        assertThatThrownBy(hold::close)
                .hasMessageEndingWith("lost: its lease was not renewed in time, because of a pause or a slow store");
    }

    @Test
    void reEntryAfterAPauseIsAsInvalidAsItsHoldAndItsCloseSaysSo() {
        NameLock lock = (NameLock) client.lock("x");
        world.finish(lock.start(LEASE, new Caller(Thread.currentThread(), false)));
        machine.pausedUntil = world.now() + 2 * LEASE;
        take(rival.lock("x"));

        Hold unchecked = lock.tryAcquire().orElseThrow();
        Hold checked = lock.tryAcquire().orElseThrow();
        assertThatThrownBy(unchecked::close).isInstanceOf(LockLostException.class);
        assertThat(checked.isValid()).isFalse();
        assertThatThrownBy(lock::reenter).as("once the loss is known").isInstanceOf(LockLostException.class);
        assertThatThrownBy(checked::close).isInstanceOf(LockLostException.class);
    }

    @Test
    void aHoldPastItsMaxHoldIsNotReEntered() {
        NameLock lock = (NameLock) client.lock("x").maxHold(Duration.ofSeconds(1));
        world.finish(lock.start(LEASE, new Caller(Thread.currentThread(), false)));
        assertThat(lock.reenter()).isNotNull();
        machine.pausedUntil = world.now() + LEASE;
        world.runFor(1_000 * MS);
        assertThat(lock.reenter()).isNull();
    }

    @Test
    void aFixedLeaseThatIsNeverClosedStopsItsThreadOnlyForAWhile() {
        NameLock lock = (NameLock) client.lock("x");
        Hold left = own(lock.maxHold(Duration.ofSeconds(1)));
        world.runFor(LostHolds.OVERRUN_NANOS - MS);
        assertThatThrownBy(lock::reenter).isInstanceOf(LockLostException.class);
        world.runFor(1_001 * MS);
        assertThat(lock.reenter()).isNull();
        assertThat(left.isValid()).isFalse();
    }

    @Test
    void maxHoldEndsAHoldAtThatAge() {
        Hold hold = take(client.lock("x").maxHold(Duration.ofSeconds(1)));
        long start = world.now();
        world.runFor(990 * MS);
        assertThat(hold.isValid()).isTrue();
        take(rival.lock("x"));
        assertThat(world.now() - start).isBetween(999 * MS, 1_200 * MS);
        assertThatThrownBy(hold::ensureValid).hasMessageContaining("maxHold of 1s");
    }

    @Test
    void aReleaseThatFailsIsRetried() {
        Hold hold = take(client.lock("x"));
        machine.cutUntil = world.now() + 4_000 * MS;
        hold.close();
        take(rival.lock("x"));
        assertThat(world.now()).isLessThan(LEASE * 3 / 4);
    }

    @Test
    void aClaimThatIsDeletedFromOutsideIsLostByTheNextHeartbeat() {
        Hold hold = take(client.lock("x"));
        Claim claim = world.finish(raw("a").claims(Name.of("x"))).get(0).claim();
        world.finish(raw("a").apply(List.of(new Request(Request.Action.RELEASE, claim, 0))));
        world.runFor(LEASE / 5 + 200 * MS);
        assertThatThrownBy(hold::ensureValid).hasMessageContaining("no longer in");
    }

    @Test
    void forceReleaseTakesAHeartbeatOfALiveHolder() {
        Hold hold = take(client.lock("x"));
        assertThat(rival.forceRelease("x", hold.token() - 1)).isFalse();
        assertThat(rival.forceRelease("x", hold.token() + 256)).isFalse();
        assertThat(rival.forceRelease("x", hold.token())).isTrue();
        assertThat(world.now()).isLessThan(LEASE / 4);
        assertThatThrownBy(hold::ensureValid).hasMessageContaining("force-released");
        assertThat(rival.inspect("x")).isEmpty();
        assertThat(world.finish(raw("a").read(ControlRecord.KEY)).value()).doesNotContain("revoked");
    }

    @Test
    void forceReleaseRemovesAClaimThatItsStoreKeepsAliveOnlyOnceTheHolderIsInvalid() {
        Hold hold = take(client.lock("x"));
        List<Claim> claims =
                List.of(world.finish(raw("a").claims(Name.of("x"))).get(0).claim());
        LockStore store = raw("a");
        machine.pausedUntil = world.now() + 5 * LEASE;
        for (int i = 1; i < 10; i++) {
            world.after(i * LEASE / 3, () -> Futures.after(store.renew(claims), () -> {}));
        }
        assertThat(rival.forceRelease("x", hold.token())).isTrue();
        assertThat(world.now()).isBetween(LEASE, LEASE + 500 * MS);
        assertThat(hold.isValid()).isFalse();
        assertThat(rival.inspect("x")).isEmpty();
    }

    @Test
    void closingTheClientFailsWaitersAndFreesOpenHoldsALeaseLater() {
        Hold hold = take(client.lock("x"));
        CompletableFuture<Hold> waiting = client.lock("x").acquireAsync(MINUTE);
        client.close();
        long closedAt = world.now();
        assertThat(waiting).isCompletedExceptionally();
        assertThat(hold.isValid()).isFalse();
        assertThatThrownBy(() -> client.lock("y")).isInstanceOf(IllegalStateException.class);
        take(rival.lock("x"));
        assertThat(world.now() - closedAt).isBetween(LEASE, LEASE + 100 * MS);
    }

    @Test
    void anUnknownLayoutVersionIsRefusedUntouched() {
        setControl("new", "version=2&anything=1");
        assertThatThrownBy(builder("sim:new")::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("version 2");
        assertThat(world.finish(raw("new").records()))
                .containsExactly(new StoredRecord(ControlRecord.KEY, "version=2&anything=1", null));
        assertThat(world.finish(raw("new").names("", null)).names()).isEmpty();
    }

    @Test
    void aVersion1ControlRecordOpens() {
        setControl(
                "old",
                "version=1&id=00000000000000aa&generation=3&base=1000000&move.0.number=1&move.0.names=pay%3A*"
                        + "&move.0.stage=ACTIVE&move.0.peer-id=00000000000000bb&move.0.peer=redis%3A%2F%2Fcache"
                        + "&move.0.base=5000000&move.0.floor=4000000");
        LockClient opened = builder("sim:old").build();
        assertThat(tokenOf(opened.lock("x"))).isBetween(1_000_000L, 1_010_000L);
        assertThat(tokenOf(opened.lock("pay:1"))).isBetween(5_000_000L, 5_010_000L);
    }

    @Test
    void clientsWithDifferentLayoutsAreNotAllowedTogether() {
        assertThatThrownBy(builder("sim:a?layout=native")::build).hasMessageContaining("same layout");
    }

    @Test
    void tokensAreRaisedOnlyWhileNoClientIsConnected() {
        assertThatThrownBy(() -> builder("sim:a").raiseTokens("default", 1L << 50))
                .hasMessageContaining("pid");
        client.close();
        rival.close();
        builder("sim:a").raiseTokens("default", 1L << 50);
        builder("sim:a").raiseTokens("default", 5);
        assertThat(tokenOf(builder("sim:a").build().lock("x"))).isBetween(1L << 50, 1L << 51);
    }
}
