package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.ask;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.spi.Request.Action.TRY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedLockServers;
import dev.holdfast.testbed.RedisConsole;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedLockTest {
    private static final String KEY = "holdfast:bare:lock:a";

    @RegisterExtension
    final Clients clients = new Clients();

    private final RedLockServers servers = clients.add(RedLockServers.start());
    private final List<Node> nodes = servers.nodes();

    private BareStore bare() {
        return clients.add(new BareStore(servers.plainUrl()));
    }

    @Test
    void oneServerUnderTwoAddressesIsRefused() {
        FaultProxy alias = clients.add(FaultProxy.to(nodes.get(0).address()));
        assertThatThrownBy(
                        () -> clients.connect(servers.url().replace(nodes.get(2).address(), alias.endpoint())))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("are the same server");
    }

    @Test
    void aFrozenServerIsNotWaitedFor() {
        // A request that waited for it would never end in time.
        LockClient first = clients.connect(servers.url(), "timeout=PT10M", "lease=PT1H");
        LockClient second = clients.connect(servers.url(), "timeout=PT10M", "lease=PT1H");
        nodes.get(0).pause();
        Hold hold = hold(first, "a");
        assertThat(second.lock("a").tryAcquire()).isEmpty();
        CompletableFuture<Hold> waiter = waitFor(second, "a");
        hold.close();
        assertTakesOver(waiter, hold);
    }

    @Test
    void aMinorityGrantsNothingAndIsNotBusy() {
        LockClient client = clients.connect(servers.url());
        nodes.get(0).kill();
        hold(client, "a").close();
        assertThat(client.list("")).isEmpty();
        nodes.get(1).kill();
        assertThatThrownBy(() -> client.lock("a").tryAcquire()).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    void tokensRiseWhenTheServerThatWasAheadIsLost() {
        BareStore bare = bare();
        long ahead = bare.take(bare.claim("other")) + 3_600_000_000L;
        RedisConsole.ask(nodes.get(0), "HSET", "holdfast:state", "token", ahead);
        nodes.get(2).kill();
        Claim claim = bare.claim("a");
        long token = bare.take(claim);
        assertThat(token).isGreaterThan(ahead);
        bare.apply(RELEASE, claim);

        nodes.get(0).kill();
        nodes.get(2).start();
        assertThat(bare().take(bare.claim("a"))).isGreaterThan(token);
    }

    @Test
    void aSplitVoteGoesToTheOldestClaim() {
        BareStore bare = bare();
        Claim holder = bare.claim("a");
        List<Claim> waiters = Stream.generate(() -> bare.claim("a")).limit(3).toList();
        bare.take(holder);
        waiters.forEach(waiter -> bare.apply(ENQUEUE, waiter));
        for (int i = 0; i < 3; i++) {
            Node node = nodes.get(i);
            String voter = waiters.get(i).id();
            soon().until(() ->
                    RedisConsole.ask(node, "ZCARD", "holdfast:queue:" + KEY).equals("3"));
            RedisConsole.ask(node, "HSET", KEY, voter, "0 0 0 host=test");
            RedisConsole.ask(node, "HDEL", KEY, holder.id());
            RedisConsole.ask(node, "HDEL", "holdfast:waiters:" + KEY, voter);
            RedisConsole.ask(node, "ZREM", "holdfast:queue:" + KEY, voter);
        }
        // A check can end on the two servers where the claim has no vote, and then only a later one yields the third's.
        soon().until(() -> {
            assertThat(bare.apply(CHECK, waiters.get(2))).isInstanceOf(Outcome.Kept.class);
            assertThat(bare.apply(CHECK, waiters.get(1))).isInstanceOf(Outcome.Kept.class);
            return bare.apply(CHECK, waiters.get(0)) instanceof Outcome.Granted;
        });
    }

    @Test
    void aRecordThatHasReachedOneServerIsNotCreatedAgainMeanwhile() throws Exception {
        String record = KEY.replace(":lock:", ":record:");
        String version = Long.toString(System.currentTimeMillis() * 1000);
        var store = bare().store;
        RedisConsole.ask(nodes.get(0), "HSET", record, "version", version, "value", "=first");
        var second = store.compareAndSet(Name.of("a"), null, "second", null);
        soon().during(Duration.ofMillis(200)).until(() -> !second.isDone());
        RedisConsole.ask(nodes.get(1), "HSET", record, "version", version, "value", "=first");
        assertThat(second.get()).isFalse();
    }

    @Test
    void stepsThatArriveLateDoNotUndoALaterStamp() {
        Node node = nodes.get(0);
        Claim claim = bare().claim("a");
        run(node, new Step(Step.ENQUEUE, claim, 1));
        run(node, new Step(Step.STAMP, claim, 200));

        run(node, new Step(Step.YIELD, claim, 1, 0, 1));
        run(node, new Step(Step.STAMP, claim, 100));
        run(node, new Step(Step.YIELD, claim, 1, 100, 2));
        assertThat(RedisConsole.ask(node, "HGET", KEY, claim.id())).startsWith("200 0 0 host=test");

        run(node, new Step(Step.YIELD, claim, 1, 200, 3));
        assertThat(RedisConsole.ask(node, "HGET", KEY, claim.id())).isEqualTo("0 0 0 host=test 3");
    }

    @Test
    void aLateStampAndYieldLeaveAVoteThatALaterStepWasOffered() {
        Node node = nodes.get(0);
        BareStore bare = bare();
        Claim claim = bare.claim("a");
        Claim older = bare.claim("a");
        run(node, new Step(Step.ENQUEUE, claim, 2, 0, 1));
        run(node, new Step(Step.ENQUEUE, older, 1, 0, 1));
        run(node, new Step(Step.CHECK, claim, 2, 100, 4));

        run(node, new Step(Step.STAMP, claim, 100, 100, 2));
        run(node, new Step(Step.YIELD, claim, 2, 100, 3));
        assertThat(RedisConsole.list(node, "HKEYS", KEY)).containsExactly(claim.id());
        run(node, new Step(Step.YIELD, claim, 2, 100, 5));
        assertThat(RedisConsole.list(node, "HKEYS", KEY)).containsExactly(older.id());
    }

    @Test
    void aLateYieldLeavesTheCopyOfAFailedStampThatARenewalHasCounted() {
        Node node = nodes.get(0);
        BareStore bare = bare();
        Claim claim = bare.claim("a");
        long token = bare.take(claim);
        // This server missed the stamp that won, and the yield before it is still on its way.
        soon().until(() -> RedisConsole.ask(node, "HGET", KEY, claim.id()).startsWith(token + " "));
        RedisConsole.ask(node, "HSET", KEY, claim.id(), "100 0 0 host=test");
        run(node, new Step(Step.ENQUEUE, bare.claim("a"), 1));
        nodes.get(1).kill();
        assertThat(bare.renew(claim)).isInstanceOf(Outcome.Kept.class);

        run(node, new Step(Step.YIELD, claim, 2, 100, 1));
        assertThat(RedisConsole.list(node, "HKEYS", KEY)).containsExactly(claim.id());
    }

    private static void run(Node node, Step step) {
        String id = step.claim().id();
        String body = step.ballotBody();
        RedisConsole.ask(
                node,
                "EVAL",
                Script.STEPS.text,
                2,
                "holdfast:state",
                KEY,
                "0 0 0",
                "",
                300_000,
                "vote",
                0,
                step.letter(),
                id,
                body);
    }

    @Test
    void oneOfSeveralSimultaneousTriesWins() {
        List<BareStore> stores = Stream.generate(this::bare).limit(3).toList();
        for (int round = 0; round < 100; round++) {
            String name = "race" + round;
            List<List<Outcome>> outcomes = Batches.all(stores.stream()
                            .map(bare -> bare.store.apply(List.of(new Request(TRY, bare.claim(name), 0))))
                            .toList())
                    .join();
            assertThat(outcomes)
                    .filteredOn(one -> one.get(0) instanceof Outcome.Granted)
                    .hasSize(1);
        }
    }

    @Test
    void writersOfARecordTakeTurnsAndReadsCarryItThroughARollingRestart() {
        Name key = Name.of("counter");
        BareStore reader = bare();
        assertThat(reader.store.compareAndSet(key, null, "0", null).join()).isTrue();
        List<BareStore> writers = Stream.generate(this::bare).limit(3).toList();
        for (int i = 0; i < 30; i++) {
            String expected = Integer.toString(i);
            String next = Integer.toString(i + 1);
            assertThat(Batches.all(writers.stream()
                                    .map(bare -> bare.store.compareAndSet(key, expected, next, null))
                                    .toList())
                            .join())
                    .containsOnlyOnce(true);
        }
        for (Node node : nodes) {
            node.kill();
            node.start();
            soon().until(() -> reader.store.read(key).join().value().equals("30")
                    && RedisConsole.ask(node, "HGET", "holdfast:bare:record:counter", "value")
                            .equals("=30"));
        }
        assertThat(reader.store.compareAndSet(key, "30", null, null).join()).isTrue();
        assertThat(reader.store.records().join()).isEmpty();
    }

    @Test
    void aHoldOutlivesARollingRestart() {
        Hold hold = hold(clients.guarded(servers.plainUrl()), "a");
        CompletableFuture<Hold> waiter = waitFor(clients.guarded(servers.plainUrl()), "a");
        // The servers' graces end at different times, so the first grants may have had just a majority.
        nodes.forEach(node -> awaitRepair(node, hold));
        for (Node node : nodes) {
            node.kill();
            node.start();
            awaitRepair(node, hold);
        }
        assertThat(waiter).isNotDone();
        hold.close();
        assertTakesOver(waiter, hold);
    }

    private static void awaitRepair(Node node, Hold hold) {
        soon().until(() -> RedisConsole.ask(
                        node,
                        "EXISTS",
                        "holdfast:default:lock:a",
                        "holdfast:default:lock:~clients",
                        "holdfast:default:record:~control")
                .equals("3"));
        assertStaysValid(hold, LEASE.dividedBy(4));
    }

    @Test
    @Tag("long")
    void aMajorityThatRestartsAtOnceGivesNoSecondHolder() {
        Hold hold = hold(clients.guarded(servers.plainUrl()), "a");
        LockClient rival = clients.guarded(servers.plainUrl());
        nodes.subList(0, 2).forEach(Node::kill);
        nodes.subList(0, 2).forEach(Node::start);
        assertTakesOver(ask(rival, "a"), hold);
    }
}
