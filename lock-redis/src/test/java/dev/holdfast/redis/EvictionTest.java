package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.ask;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static dev.holdfast.spi.Request.Action.TRY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.redis.Setup.Servers;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A server that could evict a lock that is held. */
class EvictionTest {
    @RegisterExtension
    final Clients clients = new Clients();

    @Test
    @Execution(CONCURRENT)
    void aServerThatBeginsToEvictGrantsNothingUntilTheEvictedHoldHasEnded() {
        serversThatBeginToEvictGrantNothingUntilTheEvictedHoldHasEnded(Setup.SINGLE);
    }

    @ParameterizedTest
    @EnumSource(names = {"CLUSTER", "REDLOCK"})
    @Tag("long")
    @Execution(CONCURRENT)
    void serversThatBeginToEvictGrantNothingUntilTheEvictedHoldHasEnded(Setup setup) {
        Servers servers = setup.start(clients);
        Hold hold = hold(setup.connect(clients, servers), "a");
        LockClient rival = setup.connect(clients, servers);

        servers.primaries().forEach(EvictionTest::evictLocks);
        servers.tellPrimaries("CONFIG", "SET", "maxmemory-policy", "noeviction");
        assertTakesOver(ask(rival, "a"), hold);
    }

    @Test
    @Execution(CONCURRENT)
    void afterAnEvictionNothingIsGrantedUntilThePolicyIsMendedAndALeaseHasPassed() {
        Node server = Setup.SINGLE.start(clients).primaries().getFirst();
        Duration lease = Duration.ofMillis(300);
        BareStore bare = clients.add(new BareStore("redis://" + server.address(), lease, Duration.ZERO));
        RedisConsole.ask(server, "SET", "cached", "value", "EX", 3600);
        evictLocks(server);

        soon().during(lease.multipliedBy(2))
                .untilAsserted(() -> assertThat(bare.apply(TRY, bare.claim("a")))
                        .isInstanceOfSatisfying(
                                Outcome.Failed.class,
                                failed -> assertThat(failed.cause()).hasMessageContainingAll("evicted", "noeviction")));
        long mended = System.nanoTime();
        RedisConsole.ask(server, "CONFIG", "SET", "maxmemory-policy", "noeviction");
        soon().until(() -> bare.apply(TRY, bare.claim("a")) instanceof Outcome.Granted);
        assertThat(Duration.ofNanos(System.nanoTime() - mended)).isGreaterThanOrEqualTo(lease.minusMillis(1));
    }

    @ParameterizedTest
    @EnumSource(names = {"SINGLE", "REDLOCK"})
    @Execution(CONCURRENT)
    void aWaiterWhoseQueueWasEvictedQueuesAgain(Setup setup) {
        Servers servers = setup.start(clients);
        String url = setup.url(servers.listed().stream().map(Node::address));
        Hold hold = hold(clients.connect(url, "restart-grace=0"), "a");
        CompletableFuture<Hold> waiter = waitFor(clients.connect(url, "lease=" + LEASE, "restart-grace=0"), "a");

        // Redis evicts one key at a time, so the order can go while the waiters stay.
        for (Node server : servers.primaries()) {
            soon().until(() -> RedisConsole.ask(server, "DEL", "holdfast:queue:holdfast:default:lock:a")
                    .equals("1"));
        }
        hold.close();
        assertThat(waiter).succeedsWithin(Duration.ofSeconds(20));
    }

    @Test
    @Execution(CONCURRENT)
    void evictionsDoNotStopAClientThatAcceptsThem() {
        Node server = Setup.SINGLE.start(clients).primaries().getFirst();
        RedisConsole.ask(server, "SET", "cached", "value", "EX", 3600);
        evictLocks(server);
        LockClient client = clients.connect("redis://" + server.address(), "restart-grace=0", "accept-eviction=true");
        assertThat(client.lock("a").tryAcquire()).isPresent();
    }

    @Test
    @Execution(CONCURRENT)
    void aServerThatHidesItsPolicyIsRefusedUnlessTheRiskIsAccepted() {
        RedisServer server = clients.add(RedisServer.start("--maxmemory-policy", "allkeys-lru"));
        RedisConsole.ask(server.leader(), "ACL", "SETUSER", "default", "-info");
        assertThatThrownBy(() -> clients.connect(server.url()))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll("maxmemory-policy", "INFO", "accept-eviction");
        assertThat(hold(clients.connect(server.url(), "accept-eviction=true"), "a")
                        .isValid())
                .isTrue();
    }

    /** Makes the server evict every key that has a TTL, and then gives it its memory back. */
    private static void evictLocks(Node server) {
        RedisConsole.ask(server, "CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        RedisConsole.ask(server, "CONFIG", "SET", "maxmemory", 1);
        soon().until(() -> !RedisConsole.ask(server, "INFO", "keyspace").matches("(?s).*expires=[1-9].*"));
        RedisConsole.ask(server, "CONFIG", "SET", "maxmemory", 0);
    }
}
