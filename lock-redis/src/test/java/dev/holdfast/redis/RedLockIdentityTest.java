package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.ask;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.redis.Setup.Servers;
import dev.holdfast.spi.Name;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisConsole;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A RedLock store is the one that most of its servers belong to. */
class RedLockIdentityTest {
    private static final String CONTROL = "holdfast:default:record:~control";

    @RegisterExtension
    final Clients clients = new Clients();

    private final Servers ours = Setup.REDLOCK.start(clients);
    private final Servers theirs = Setup.REDLOCK.start(clients);
    private final List<Relay> relays = ours.relays(clients);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("long")
    @Execution(CONCURRENT)
    void aMinorityThatIsReplacedChangesNothing(boolean byAnotherStores) {
        LockClient client = Setup.REDLOCK.connect(clients, relays);
        Hold hold = hold(client, "a");
        String control = controlOn(ours.all().get(1));
        if (byAnotherStores) {
            clients.connect(theirUrl(), "restart-grace=0").close();
        }
        soon().until(() -> ours.all().stream().allMatch(RedLockIdentityTest::hasTheLock));

        Node newcomer = theirs.all().getFirst();
        relays.getFirst().moveTo(newcomer.port());
        ours.all().getFirst().kill();
        assertStaysValid(hold, LEASE);
        soon().until(() -> hasTheLock(newcomer));
        assertThat(List.of(newcomer, ours.all().get(1), ours.all().get(2)))
                .allSatisfy(node -> soon().until(() -> controlOn(node).equals(control)));
        LockClient second = Setup.REDLOCK.connect(clients, relays);
        assertThat(second.lock("a").tryAcquire()).isEmpty();
        assertThat(client.lock("b").tryAcquire()).isPresent();
    }

    @Test
    @Tag("long")
    @Execution(CONCURRENT)
    void aMajorityThatIsReplacedByAnotherStoresServersGivesNoSecondHolder() {
        Hold hold = hold(Setup.REDLOCK.connect(clients, relays), "a");
        Setup.REDLOCK.connect(clients, theirs).close();

        theirs.takeOver(relays.subList(0, 2));
        assertTakesOver(ask(Setup.REDLOCK.connect(clients, relays), "a"), hold);
    }

    @Test
    @Execution(CONCURRENT)
    void aNewerIdentityOnAMinorityIsOutvotedAndReplaced() {
        Name key = Name.reserved("control");
        BareStore bare = bareWithRecord(key, "version=1&id=ours");
        plant("~control", "=version=1&id=theirs");

        assertThat(bare.store.read(key).join().value()).isEqualTo("version=1&id=ours");
        soon().until(() -> bare.store.read(key).join() != null
                && RedisConsole.ask(ours.all().getFirst(), "HGET", "holdfast:bare:record:~control", "value")
                        .endsWith("id=ours"));
    }

    @Test
    @Execution(CONCURRENT)
    void theIdentityIsUnknownWhileTheServerThatWouldDecideItIsSilent() {
        Name key = Name.reserved("control");
        BareStore bare = bareWithRecord(key, "version=1&id=ours");
        ours.all().get(2).kill();
        plant("~control", "=version=1&id=theirs");

        assertThatThrownBy(() -> bare.store.read(key).join())
                .hasCauseInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("different Holdfast stores");
        assertThat(RedisConsole.ask(ours.all().get(1), "HGET", "holdfast:bare:record:~control", "value"))
                .endsWith("id=ours");
    }

    /** Writes a record that every server has had for a minute. */
    private BareStore bareWithRecord(Name key, String value) {
        ours.tellPrimaries(
                "HSET", "holdfast:bare:record:" + key.encoded(), "version", secondsAgo(60), "value", "=" + value);
        return clients.add(new BareStore(Setup.REDLOCK.url(ours.all().stream().map(Node::address))));
    }

    /** Gives the first server a newer copy. */
    private void plant(String name, String value) {
        RedisConsole.ask(
                ours.all().getFirst(),
                "HSET",
                "holdfast:bare:record:" + name,
                "version",
                secondsAgo(30),
                "value",
                value);
    }

    private static long secondsAgo(int seconds) {
        return (System.currentTimeMillis() - 1000L * seconds) * 1000;
    }

    private String theirUrl() {
        return Setup.REDLOCK.url(theirs.all().stream().map(Node::address));
    }

    private static String controlOn(Node node) {
        return RedisConsole.ask(node, "HGET", CONTROL, "value");
    }

    private static boolean hasTheLock(Node node) {
        return RedisConsole.ask(node, "EXISTS", "holdfast:default:lock:a").equals("1");
    }
}
