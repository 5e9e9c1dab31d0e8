package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An address that comes to lead to another store, or to the same one with no data. */
class StoreIdentityTest extends MigratingTest {
    private final World.Machine holders = world.new Machine();
    private final World.Machine rivals = world.new Machine();

    /** The holder is cut off, and the others reach an empty store whose tokens follow a clock. */
    private void replaceStore(String space) {
        holders.cutUntil = world.now() + 10 * LEASE;
        world.replace(space, 1L << 40);
    }

    private void assertGrantedOnlyAfter(Hold old, LockClient rival) {
        Hold next = take(rival.lock("x"));
        assertThat(old.isValid()).isFalse();
        assertThat(next.token()).isGreaterThan(old.token());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRivalThatReconnectsToAnotherStoreWaitsForTheOldHoldsToEnd(boolean inUse) {
        Hold old = take(holders.builder("sim:a").build().lock("x"));
        LockClient rival = rivals.builder("sim:a").build();
        Hold rivalsOwn = take(rival.lock("z"));
        replaceStore("a");
        if (inUse) {
            builder("sim:a").build();
        }
        rivals.wire("a").listener.resync();

        assertThat(failureOf(rival.lock("x").acquireAsync(Duration.ZERO)))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("was replaced or has lost its data");
        assertThat(rivalsOwn.isValid()).isFalse();
        assertThat(rival.status().getFirst().available()).isFalse();
        assertGrantedOnlyAfter(old, rival);
    }

    @Test
    void aGrantThatOvertakesTheReadOfTheIdentityIsNotHandedOut() {
        Hold old = take(holders.builder("sim:a").build().lock("x"));
        LockClient rival = rivals.builder("sim:a").build();
        replaceStore("a");
        rivals.wire("a").lateReplies.put(Wire.Call.READ, 200 * MS);
        rivals.wire("a").listener.resync();

        assertGrantedOnlyAfter(old, rival);
    }

    @Test
    void aReconnectToTheSameStoreLosesNothing() {
        LockClient client = rivals.builder("sim:a").build();
        Hold hold = take(client.lock("x"));
        rivals.wire("a").listener.resync();

        assertThat(timeOf(() -> take(client.lock("z")))).isLessThan(20 * MS);
        assertThat(hold.isValid()).isTrue();
    }

    @Test
    void theWaitCoversTheLongestLeaseOnTheClientList() {
        LockClient rival = rivals.builder("sim:a").build();
        Hold old = take(
                holders.builder("sim:a").lease(Duration.ofSeconds(40)).build().lock("x"));
        world.runFor(LEASE + 200 * MS);
        replaceStore("a");
        rivals.wire("a").listener.resync();

        assertGrantedOnlyAfter(old, rival);
    }

    @Test
    void aLongLeaseThatHasLeftTheClientListNoLongerCounts() {
        LockClient visitor = builder("sim:a").lease(Duration.ofHours(1)).build();
        LockClient client = rivals.builder("sim:a").build();
        visitor.close();
        world.runFor(LEASE + 200 * MS);
        replaceStore("a");
        rivals.wire("a").listener.resync();

        assertThat(timeOf(() -> take(client.lock("x")))).isBetween(LEASE, LEASE + 500 * MS);
    }

    @Test
    void aClientThatComesAfterTheRecordWasPutBackStillNotices() {
        Hold old = take(holders.builder("sim:a").build().lock("x"));
        World.Machine first = world.new Machine();
        first.builder("sim:a").build();
        LockClient rival = rivals.builder("sim:a").build();
        String id = control("a").id();
        replaceStore("a");
        rivals.pausedUntil = world.now() + 100 * MS;
        first.wire("a").listener.resync();
        world.runFor(100 * MS);
        assertThat(control("a").id()).isEqualTo(id);
        rivals.wire("a").listener.resync();

        assertGrantedOnlyAfter(old, rival);
        assertThat(control("a").resets()).isEqualTo(1);
    }

    @Test
    void tokensRiseWhenAMigrationsTargetLosesItsDataAndAnOldNodeReturns() {
        world.replace("b", 1L << 40);
        cutover(bridged("a", "b"));
        LockClient old = holders.builder("sim:b").build();
        long before = tokenOf(old.lock("x"));
        holders.cutUntil = world.now() + 2 * LEASE;
        world.replace("b", 1L << 41);
        LockClient fresh = builder("sim:b").build();
        long afterLoss = tokenOf(fresh.lock("x"));
        world.runFor(3 * LEASE);

        assertThat(afterLoss).isGreaterThan(before);
        assertThat(tokenOf(fresh.lock("x"))).isGreaterThan(afterLoss);
        assertThat(tokenOf(old.lock("x"))).isGreaterThan(afterLoss);
    }

    @Test
    void aNegativeBaseThatTheFirstReleaseStoredIsNotPutBack() {
        world.replace("b", 1L << 40);
        setControl(
                "b",
                "version=1&id=b&generation=3&base=0&move.0.number=1&move.0.names=*&move.0.stage=ACTIVE"
                        + "&move.0.peer-id=a&move.0.base=" + (1_000 - (1L << 40)) + "&move.0.floor=1");
        LockClient old = holders.builder("sim:b").build();
        assertThat(tokenOf(old.lock("x"))).isLessThan(2_000);
        holders.cutUntil = world.now() + LEASE;
        world.replace("b", 1L << 41);
        LockClient fresh = builder("sim:b").build();
        long afterLoss = tokenOf(fresh.lock("x"));
        world.runFor(2 * LEASE);

        assertThat(control("b").moves()).hasSize(1);
        assertThat(tokenOf(fresh.lock("x"))).isGreaterThan(afterLoss);
        assertThat(tokenOf(old.lock("x"))).isGreaterThan(afterLoss);
    }

    @Test
    void aStoreThatLacksTheBaseOfTheOneThatItReplacedGrantsNoLowerToken() {
        builder("sim:a").raiseTokens("default", 1L << 50);
        LockClient client = rivals.builder("sim:a").build();
        tokenOf(client.lock("x"));
        world.replace("a", 1L << 40);
        setControl("a", "version=1&id=other&generation=5&base=0");
        rivals.wire("a").listener.resync();
        CompletableFuture<Hold> next = client.lock("x").acquireAsync(MINUTE);

        assertRefused(() -> world.finish(next), "raise-tokens");
    }

    @Test
    void serversThatAreSeparateClustersAreRefused() {
        rivals.wire("a").clusters = Map.of("a:1", "one", "b:1", "two", "c:1", "one");

        assertRefused(() -> rivals.builder("sim:a").build(), "not one cluster, but 2: [[a:1, c:1], [b:1]]");
        assertThat(rivals.wire("a").open).isZero();
    }
}
