package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.mem.MemSpace;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.store.RegisteredClient;
import java.lang.reflect.Field;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A store whose sequence goes back under a live client. */
class FallingTokensTest extends MigratingTest {
    private final World.Machine machine = world.new Machine();

    private void rewind(String space) throws ReflectiveOperationException {
        setSequence(space, 0);
    }

    private void setSequence(String space, long value) throws ReflectiveOperationException {
        Field sequence = MemSpace.class.getDeclaredField("sequence");
        sequence.setAccessible(true);
        sequence.setLong(world.space(space), value);
    }

    /** Returns the highest token. */
    private long use(LockClient client) {
        for (int i = 0; i < 20; i++) {
            tokenOf(client.lock("x"));
        }
        return tokenOf(client.lock("x"));
    }

    private void assertRefusedUntilRaised(LockClient client, String space, long highest) {
        long named = highest + Outcome.Granted.PASSES;
        for (int i = 0; i < 3; i++) {
            assertRefused(() -> take(client.lock("x")), "raise-tokens --above " + named);
            assertThat(client.status().get(0).available()).isFalse();
            world.runFor(LEASE);
        }
        builder("sim:" + space).raiseTokens("default", named);
        world.runFor(LEASE / 4);
        assertThat(tokenOf(client.lock("x"))).isGreaterThan(named);
        assertThat(client.status().get(0).available()).isTrue();
    }

    @Test
    void aClientGrantsNothingUntilTheTokensAreRaisedEachTime() throws Exception {
        LockClient client = builder("sim:a").build();
        for (int round = 0; round < 2; round++) {
            Hold open = take(client.lock("open"));
            long highest = use(client);
            rewind("a");
            assertRefusedUntilRaised(client, "a", highest);
            assertThat(open.isValid()).isFalse();
        }
    }

    @Test
    void anIdleClientNoticesWhenItRegistersAgainAndMakesWayForTheOperator() throws Exception {
        LockClient client = builder("sim:a").build();
        long highest = use(client);
        rewind("a");
        delete("a", RegisteredClient.LIST);
        setControl("a", null);
        world.runFor(LEASE / 2);
        assertThat(stored("a", RegisteredClient.LIST)).isEmpty();
        assertRefusedUntilRaised(client, "a", highest);
    }

    @Test
    void aClientGoesOnOnceTheSequenceItselfHasPassedItsTokens() throws Exception {
        LockClient client = builder("sim:a").build();
        long highest = use(client);
        rewind("a");
        assertRefused(() -> take(client.lock("x")), "raise-tokens");
        setSequence("a", 1L << 40);
        world.runFor(LEASE);
        assertThat(tokenOf(client.lock("x"))).isGreaterThan(highest);
        assertThat(stored("a", Name.reserved("probe"))).isEmpty();
    }

    @Test
    void aGrantThatComesAfterAWaitIsCheckedToo() throws Exception {
        LockClient client = builder("sim:a").build();
        use(client);
        rewind("a");
        Hold unaware = take(builder("sim:a").build().lock("x"));
        CompletableFuture<Hold> waiting = queue(client.lock("x"));
        unaware.close();
        assertRefused(() -> world.finish(waiting), "raise-tokens");
    }

    @Test
    void aClientThatWasAwayUntilTheTokensWereRaisedGoesOn() throws Exception {
        LockClient client = machine.builder("sim:a").build();
        long highest = use(client);
        machine.cutUntil = world.now() + 2 * LEASE;
        world.runFor(LEASE + 500 * MS);
        rewind("a");
        builder("sim:a").raiseTokens("default", highest);
        world.runFor(2 * LEASE);
        assertThat(tokenOf(client.lock("x"))).isGreaterThan(highest);
    }

    @Test
    void aMovesTargetMayGoBackOnlyWhileTheSourceGivesTheTokens() throws Exception {
        LockClient bridge = bridged("a", "b").build();
        long before = use(bridge);
        rewind("b");
        assertThat(tokenOf(bridge.lock("x"))).isGreaterThan(before);
        cutover(bridged("a", "b"));
        world.runFor(LEASE / 4);
        long highest = use(bridge);
        rewind("b");
        assertRefusedUntilRaised(bridge, "b", highest);
    }

    @Test
    void aRetakeKeepsItsOldToken() {
        LockClient client = machine.builder("sim:a").build();
        long last = use(client);
        machine.wire("a").answers = (request, outcome) -> outcome instanceof Outcome.Granted granted
                ? new Outcome.Granted(last, granted.expiresAt(), 1)
                : outcome;
        assertThat(tokenOf(client.lock("x"))).isEqualTo(last + 1);
    }

    @Test
    void aStoreWithNoOneSequenceIsNotJudged() throws Exception {
        machine.wire("a").oneSequence = false;
        LockClient client = machine.builder("sim:a").build();
        long highest = use(client);
        rewind("a");
        assertThat(tokenOf(client.lock("other"))).isLessThan(highest);
    }
}
