package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.spi.Request.Action.TRY;
import static dev.holdfast.spi.Request.Action.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.Turn;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Lua queue, with no engine to make up for it. */
class QueueTest {
    private static final List<Mode> MODES =
            List.of(Mode.EXCLUSIVE, Mode.SHARED, Mode.SHARED, new Mode(2), new Mode(2), new Mode(3));

    @AutoClose
    private final RedisServer server = RedisServer.start(RedisServer.process());

    @AutoClose
    private final BareStore bare = new BareStore(server.plainUrl());

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void decidesEveryQueueAsTurnDoes(long seed) {
        Random random = new Random(seed);
        List<Claim> queue = new ArrayList<>();
        Map<String, Long> tokens = new HashMap<>();
        for (int step = 0; step < 400; step++) {
            int index = random.nextInt(8);
            if (index >= queue.size()) {
                join(queue, bare.claim("a", MODES.get(random.nextInt(MODES.size()))), random.nextInt(4) == 0);
            } else if (index == 0 && queue.get(0).mode().isExclusive() && random.nextBoolean()) {
                queue.set(0, new Claim(Name.of("a"), queue.get(0).id(), Mode.SHARED, "downgraded"));
                assertThat(bare.apply(UPDATE, queue.get(0))).isInstanceOf(Outcome.Kept.class);
            } else {
                assertThat(bare.apply(RELEASE, queue.remove(random.nextBoolean() ? 0 : index)))
                        .isEqualTo(Outcome.GONE);
            }
            List<StoredClaim> stored = bare.store.claims(Name.of("a")).join();
            assertThat(stored).extracting(StoredClaim::claim).isEqualTo(queue);
            for (int i = 0; i < queue.size(); i++) {
                StoredClaim claim = stored.get(i);
                assertThat(claim.granted()).isEqualTo(turn(queue, i) instanceof Turn.Go);
                if (claim.granted() && !tokens.containsKey(claim.claim().id())) {
                    assertThat(tokens.values()).allMatch(earlier -> earlier < claim.token());
                    tokens.put(claim.claim().id(), claim.token());
                }
            }
        }
        assertThat(bare.pushed).isNotEmpty();
        assertThat(tokens).containsAllEntriesOf(bare.pushed);
        queue.forEach(claim -> bare.apply(RELEASE, claim));
        assertThat(RedisConsole.list(server.leader(), "KEYS", "*")).containsExactly("holdfast:state");
    }

    private void join(List<Claim> queue, Claim claim, boolean onlyTries) {
        queue.add(claim);
        Turn turn = turn(queue, queue.size() - 1);
        boolean mismatch = claim.mode().isPermit()
                && queue.stream()
                        .anyMatch(other ->
                                other.mode().isPermit() && !other.mode().equals(claim.mode()));
        Class<?> expected = mismatch
                ? Outcome.Failed.class
                : turn instanceof Turn.Go ? Outcome.Granted.class : onlyTries ? Outcome.Gone.class : Outcome.Kept.class;
        assertThat(bare.apply(onlyTries ? TRY : ENQUEUE, claim)).isInstanceOf(expected);
        if (expected == Outcome.Failed.class || expected == Outcome.Gone.class) {
            queue.remove(claim);
        }
    }

    private static Turn turn(List<Claim> queue, int index) {
        return Turn.of(queue.stream().map(Claim::mode).toList(), index);
    }

    @Test
    void aRequestThatArrivesTwiceCountsOnce() {
        Claim claim = bare.claim("a");
        assertThat(bare.take(claim)).isEqualTo(bare.take(claim));
        bare.apply(RELEASE, claim);

        Claim successor = bare.claim("a");
        bare.take(successor);
        bare.apply(RELEASE, claim);
        assertThat(bare.renew(claim)).isEqualTo(Outcome.GONE);
        assertThat(bare.renew(successor)).isInstanceOf(Outcome.Kept.class);
    }

    @Test
    void aReleasePassesOverADeadWaiterAndPushesTheGrantToTheNext() {
        Claim holder = bare.claim("a");
        Claim live = bare.claim("a");
        bare.take(holder);
        try (BareStore brief = new BareStore(server.plainUrl(), Duration.ofMillis(500), Duration.ZERO)) {
            Claim dead = brief.claim("a");
            brief.apply(ENQUEUE, dead);
            bare.apply(ENQUEUE, live);
            soon().until(() -> bare.store.claims(Name.of("a")).join().size() == 2);

            bare.apply(RELEASE, holder);
            soon().until(() -> bare.pushed.containsKey(live.id()));
            assertThat(brief.apply(CHECK, dead)).isEqualTo(Outcome.GONE);
        }
    }

    @Test
    void aWaiterThatLeavesInTheSameBatchAsTheHolderKeepsNoGrant() {
        List<Claim> leaving = List.of(bare.claim("a"), bare.claim("a"));
        Claim next = bare.claim("a");
        leaving.forEach(claim -> bare.apply(ENQUEUE, claim));
        bare.apply(ENQUEUE, next);

        bare.store
                .apply(leaving.stream()
                        .map(claim -> new Request(RELEASE, claim, 0))
                        .toList())
                .join();
        assertThat(bare.store.claims(Name.of("a")).join())
                .extracting(StoredClaim::claim)
                .containsExactly(next);
        soon().until(() -> bare.pushed.containsKey(next.id()));
    }

    @Test
    void aLateUpdateDoesNotUndoADowngrade() {
        Claim writer = bare.claim("a");
        bare.take(writer);
        bare.apply(UPDATE, new Claim(writer.name(), writer.id(), Mode.SHARED, "downgraded"));
        bare.apply(UPDATE, writer);
        assertThat(bare.apply(TRY, bare.claim("a", Mode.SHARED))).isInstanceOf(Outcome.Granted.class);
    }

    @Test
    void eachReaderExpiresOnItsOwn() {
        Claim lasting = bare.claim("a", Mode.SHARED);
        Claim writer = bare.claim("a");
        bare.take(lasting);
        try (BareStore brief = new BareStore(server.plainUrl(), Duration.ofMillis(500), Duration.ZERO)) {
            brief.take(brief.claim("a", Mode.SHARED));
        }
        bare.apply(ENQUEUE, writer);
        soon().until(() -> bare.store.claims(Name.of("a")).join().size() == 2);
        assertThat(bare.apply(CHECK, writer)).isInstanceOf(Outcome.Kept.class);

        bare.apply(RELEASE, lasting);
        assertThat(bare.apply(CHECK, writer)).isInstanceOf(Outcome.Granted.class);
    }

    @Test
    void aTokenIsAboveTheLastPassThatAReleaseReported() {
        Claim claim = bare.claim("a");
        long last = bare.take(claim) + 3_600_000_000L;
        bare.store.apply(List.of(new Request(RELEASE, claim, last))).join();
        assertThat(bare.take(bare.claim("a"))).isGreaterThan(last);
    }

    @Test
    void aCrashedHoldersPassesAreLeftBehindEvenWhenTheClockHasGoneBack() {
        long ahead = bare.take(bare.claim("other")) + 3_600_000_000L;
        RedisConsole.ask(server.leader(), "HSET", "holdfast:state", "token", ahead);
        long crashed;
        try (BareStore brief = new BareStore(server.plainUrl(), Duration.ofMillis(500), Duration.ZERO)) {
            crashed = brief.take(brief.claim("a"));
        }
        soon().until(() -> bare.store.claims(Name.of("a")).join().isEmpty());
        assertThat(crashed).isGreaterThan(ahead);
        assertThat(bare.take(bare.claim("a"))).isGreaterThan(crashed + Outcome.Granted.PASSES);
    }

    @Test
    void aKeyOfAnotherTypeFailsOnlyItsOwnName() {
        RedisConsole.ask(server.leader(), "SET", "holdfast:bare:lock:taken", "data");
        List<Outcome> outcomes = bare.store
                .apply(List.of(new Request(ENQUEUE, bare.claim("taken"), 0), new Request(ENQUEUE, bare.claim("a"), 0)))
                .join();
        assertThat(((Outcome.Failed) outcomes.get(0)).cause()).hasMessageContaining("holds other data");
        assertThat(outcomes.get(1)).isInstanceOf(Outcome.Granted.class);
    }

    @Test
    void goesOnAfterTheScriptsAreFlushed() {
        Claim claim = bare.claim("a");
        bare.take(claim);
        RedisConsole.ask(server.leader(), "SCRIPT", "FLUSH");
        assertThat(bare.renew(claim)).isInstanceOf(Outcome.Kept.class);
    }

    @Test
    void renewsAndReleasesWhenMemoryIsFull() {
        Claim claim = bare.claim("a");
        bare.take(claim);
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "maxmemory", "1");
        assertThat(bare.renew(claim)).isInstanceOf(Outcome.Kept.class);
        assertThat(bare.apply(RELEASE, claim)).isEqualTo(Outcome.GONE);
        assertThat(bare.store.claims(Name.of("a")).join()).isEmpty();
    }

    @Test
    void aFullServerKeepsEveryKindOfClaimGoingAndRefusesOnlyNewOnes() {
        Claim reader = bare.claim("a", Mode.SHARED);
        Claim waiter = bare.claim("a");
        Claim permit = bare.claim("b", new Mode(2));
        List.of(reader, waiter, permit).forEach(claim -> bare.apply(ENQUEUE, claim));
        RedisConsole.ask(server.leader(), "DEL", "holdfast:state");
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "maxmemory", "1");

        assertThat(bare.store.read(Name.of("r")).join()).isNull();
        for (Claim claim : List.of(reader, waiter, permit)) {
            assertThat(bare.renew(claim)).isInstanceOf(Outcome.Kept.class);
            assertThat(bare.apply(UPDATE, claim)).isInstanceOf(Outcome.Kept.class);
        }
        assertThatThrownBy(() -> bare.take(bare.claim("new"))).hasMessageContaining("maxmemory");
        assertThat(bare.apply(RELEASE, reader)).isEqualTo(Outcome.GONE);
        assertThat(bare.apply(CHECK, waiter)).isInstanceOf(Outcome.Granted.class);
    }

    @Test
    void aTryOnATakenNameAsksTheServerNothingAboutItself() {
        Claim holder = bare.claim("a");
        long token = bare.take(holder);
        RedisConsole.ask(server.leader(), "CONFIG", "RESETSTAT");
        assertThat(bare.apply(TRY, bare.claim("a"))).isEqualTo(Outcome.GONE);
        assertThat(RedisConsole.ask(server.leader(), "INFO", "commandstats")).doesNotContain("_info:", "_time:", "_z");
        assertThat(((Outcome.Granted) bare.apply(TRY, holder)).token()).isEqualTo(token);

        RedisConsole.ask(server.leader(), "REPLICAOF", "127.0.0.1", Ports.free());
        assertThatThrownBy(() -> bare.apply(TRY, bare.claim("a"))).hasMessageContaining("READONLY");
    }

    @Test
    void manyNamesLeaveOneKeyBehind() {
        List<Claim> claims =
                IntStream.range(0, 2500).mapToObj(i -> bare.claim("name" + i)).toList();
        for (Request.Action action : List.of(ENQUEUE, RELEASE)) {
            for (int from = 0; from < claims.size(); from += 250) {
                bare.store
                        .apply(claims.subList(from, from + 250).stream()
                                .map(claim -> new Request(action, claim, 0))
                                .toList())
                        .join();
            }
            assertThat(bare.store.renew(claims).join())
                    .hasSize(claims.size())
                    .hasOnlyElementsOfType(action == ENQUEUE ? Outcome.Kept.class : Outcome.Gone.class);
        }
        assertThat(RedisConsole.list(server.leader(), "KEYS", "*")).containsExactly("holdfast:state");
    }
}
