package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.ask;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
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
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.Ports;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RestartGraceTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @RegisterExtension
    final Clients clients = new Clients();

    private final RedisServer server = clients.add(RedisServer.start(RedisServer.process()));

    @Test
    void connectWaitsOutANewServerAndARestartGivesNoSecondHolder() {
        List<String> logged = clients.log();
        server.leader().kill();
        long before = System.nanoTime();
        server.leader().start();

        LockClient first = clients.guarded(server.plainUrl());
        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(LEASE);
        assertThat(logged).anyMatch(message -> message.contains("restart-grace"));

        LockClient second = clients.guarded(server.plainUrl());
        Hold hold = hold(first, "a");
        server.leader().kill();
        server.leader().start();
        assertTakesOver(ask(second, "a"), hold);
    }

    @Test
    void aPromotionUnderAnOpenConnectionGrantsNothingButRenewsAndKeepsRecords() {
        BareStore bare = pastItsGrace();
        Claim held = bare.claim("held");
        bare.take(held);
        RedisConsole.ask(server.leader(), "REPLICAOF", "127.0.0.1", Ports.free());
        RedisConsole.ask(server.leader(), "REPLICAOF", "NO", "ONE");

        assertInGrace(bare.apply(TRY, bare.claim("free")));
        assertInGrace(bare.apply(ENQUEUE, new Claim(Name.reserved("clients"), "c.1", Mode.SHARED, "")));
        assertThat(bare.renew(held)).isInstanceOf(Outcome.Kept.class);
        assertThat(bare.store.compareAndSet(Name.of("r"), null, "v", null).join())
                .isTrue();
        assertThat(bare.store.read(Name.of("r")).join().value()).isEqualTo("v");
    }

    @Test
    void aPromotedServerAlsoWaitsForAsLongAsItsPrimaryMayTakeToMissIt() {
        BareStore bare = pastItsGrace();
        RedisConsole.ask(server.leader(), "REPLICAOF", "127.0.0.1", Ports.free());
        RedisConsole.ask(server.leader(), "REPLICAOF", "NO", "ONE");
        assertInGrace(bare.apply(TRY, bare.claim("a")));
        long graceEnds =
                Long.parseLong(RedisConsole.list(server.leader(), "TIME").get(0)) * 1000;
        RedisConsole.ask(server.leader(), "HSET", "holdfast:state", "since", graceEnds - HOUR.toMillis());

        Outcome granted = soon().until(() -> bare.apply(TRY, bare.claim("a")), Outcome.Granted.class::isInstance);
        assertThat(((Outcome.Granted) granted).token() / 1000).isGreaterThanOrEqualTo(graceEnds + 2000);
    }

    @Test
    void aRestartFromAnOldSnapshotIsNoticed() {
        BareStore bare = pastItsGrace();
        RedisConsole.ask(server.leader(), "SAVE");
        bare.take(bare.claim("a"));
        server.leader().kill();
        server.leader().start();
        soon().ignoreExceptions()
                .until(() -> bare.store.claims(Name.of("a")).join().isEmpty());
        assertInGrace(bare.apply(TRY, bare.claim("a")));
    }

    @Test
    void aNewIdStartsAGraceOnAHostThatHidesItsRunId() {
        String hiding = "local redis = {call = redis.call, pcall = function(command, section)"
                + " return (string.gsub(redis.call(command, section), 'run_id', '')) end}\n" + Script.PROBE.text;
        RedisConsole.ask(server.leader(), "HSET", "state", "since", 1, "replid", "earlier", "run", "");
        List<String> probe =
                RedisConsole.list(server.leader(), "EVAL", hiding, 1, "state", HOUR.toMillis() + " 0 0", "");
        assertThat(Long.parseLong(probe.get(0))).as("the grace that is left").isPositive();
    }

    @Test
    void aHolderThatAnOldSnapshotHasAsAWaiterIsGone() {
        BareStore bare = pastItsGrace();
        Claim first = bare.claim("a");
        Claim pushed = bare.claim("a", Mode.SHARED);
        Claim checked = bare.claim("a", Mode.SHARED);
        Claim waiting = bare.claim("a");
        List.of(first, pushed, checked, waiting).forEach(claim -> bare.apply(ENQUEUE, claim));
        RedisConsole.ask(server.leader(), "SAVE");
        bare.apply(RELEASE, first);
        soon().until(() -> bare.pushed.containsKey(pushed.id()));
        assertThat(bare.apply(CHECK, checked)).isInstanceOf(Outcome.Granted.class);
        server.leader().kill();
        server.leader().start();

        soon().ignoreExceptions().until(() -> bare.renew(waiting) instanceof Outcome.Kept);
        assertThat(bare.renew(pushed)).isEqualTo(Outcome.GONE);
        assertThat(bare.renew(checked)).isEqualTo(Outcome.GONE);
    }

    @Test
    void anAddressThatMovesToANewPrimaryIsFollowedThoughTheOldConnectionLives() {
        BareStore bare = clients.add(new BareStore(server.plainUrl()));
        RedisConsole.ask(server.leader(), "REPLICAOF", "127.0.0.1", Ports.free());
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "port", Ports.free());
        clients.add(RedisServer.start(RedisServer.process("--port", Integer.toString(server.port()))));

        assertThatThrownBy(() -> bare.store.read(Name.of("r")).join())
                .hasCauseInstanceOf(LockUnavailableException.class);
        soon().ignoreExceptions().until(() -> bare.apply(TRY, bare.claim("a")) instanceof Outcome.Granted);
    }

    @Test
    void aFlushIsNoticed() {
        BareStore bare = pastItsGrace();
        bare.take(bare.claim("a"));
        RedisConsole.ask(server.leader(), "FLUSHALL");
        assertInGrace(bare.apply(TRY, bare.claim("a")));
    }

    @Test
    void anEmptyDatabaseStartsAGraceWhateverTheServersUptime() {
        BareStore bare = pastItsGrace();
        RedisConsole.ask(server.leader(), "SWAPDB", 0, 1);
        soon().until(() -> Setup.statistic(server.leader(), "uptime_in_seconds") > 1);
        long now = Long.parseLong(RedisConsole.list(server.leader(), "TIME").get(0)) * 1000;

        assertInGrace(bare.apply(TRY, bare.claim("a")));
        assertThat(Long.parseLong(RedisConsole.ask(server.leader(), "HGET", "holdfast:state", "since")))
                .isGreaterThanOrEqualTo(now);
    }

    @Test
    void aDatabaseThatOtherClientsUsedStartsAGraceWhenItIsSwappedIn() {
        pastItsGrace().close();
        RedisConsole.ask(server.leader(), "SWAPDB", 0, 1);
        new BareStore(server.plainUrl() + "/1").close();
        // Database 1 is now one that its own clients have used since long ago.
        RedisConsole.ask(
                server.leader(), "EVAL", "redis.call('SELECT', 1) redis.call('HSET', 'holdfast:state', 'since', 1)", 0);
        BareStore bare = pastItsGrace();

        RedisConsole.ask(server.leader(), "SWAPDB", 0, 1);
        assertInGrace(bare.apply(TRY, bare.claim("a")));
    }

    @Test
    void aDatabaseThatWasSwappedOutForAGraceStartsAnotherButASwapOfOthersDoesNot() {
        BareStore bare = pastItsGrace();
        RedisConsole.ask(server.leader(), "SWAPDB", 2, 3);
        bare.take(bare.claim("a"));

        RedisConsole.ask(server.leader(), "HSET", "holdfast:state", "used", 1);
        RedisConsole.ask(server.leader(), "SWAPDB", 0, 1);
        RedisConsole.ask(server.leader(), "SWAPDB", 0, 1);
        assertInGrace(bare.apply(TRY, bare.claim("b")));
    }

    @Test
    void aFirstReplicaStartsNoGrace() {
        BareStore bare = pastItsGrace();
        String id = RedisConsole.ask(server.leader(), "HGET", "holdfast:state", "replid");
        clients.add(RedisServer.start("--replicaof", "127.0.0.1", Integer.toString(server.port())));
        soon().until(() ->
                !RedisConsole.ask(server.leader(), "INFO", "replication").contains(id));
        assertThat(bare.apply(TRY, bare.claim("a"))).isInstanceOf(Outcome.Granted.class);
    }

    @Test
    void aLeaseLongerThanTheGraceIsRefused() {
        assertThatThrownBy(() -> clients.connect(server.plainUrl(), "lease=11s"))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("raise restart-grace");
    }

    /** A store with an hour of grace, on a server whose state says that it took over long ago. */
    private BareStore pastItsGrace() {
        new BareStore(server.plainUrl()).close();
        RedisConsole.ask(server.leader(), "HSET", "holdfast:state", "since", 1);
        return clients.add(new BareStore(server.plainUrl(), HOUR, HOUR));
    }

    static void assertInGrace(Outcome outcome) {
        assertThat(outcome)
                .isInstanceOfSatisfying(
                        Outcome.Failed.class,
                        failed -> assertThat(failed.cause())
                                .isInstanceOf(LockUnavailableException.class)
                                .hasMessageContaining("restart-grace"));
    }
}
