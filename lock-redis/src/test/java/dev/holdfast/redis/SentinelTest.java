package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.LEASE;
import static dev.holdfast.redis.Clients.assertStaysValid;
import static dev.holdfast.redis.Clients.assertTakesOver;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static dev.holdfast.testbed.RedisSentinel.PRIMARY_NAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisSentinel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;

class SentinelTest extends Failovers {
    private final RedisSentinel group = clients.add(RedisSentinel.start(Duration.ofSeconds(2)));

    @Override
    RedisSentinel group() {
        return group;
    }

    @Override
    String name() {
        return "a";
    }

    @Override
    List<Node> witnessesCutOff() {
        return group.sentinels().subList(0, 1);
    }

    @Test
    @Tag("long")
    void oneListedSentinelLeadsToTheOthersAndAMajorityOfThemIsNeeded() {
        Node listed = group.sentinels().get(0);
        Hold hold = hold(clients.guarded("redis-sentinel://" + listed.address() + "/" + PRIMARY_NAME), "a");
        listed.pause();
        assertStaysValid(hold, LEASE.plusSeconds(1));
        group.sentinels().get(1).kill();
        soon().until(() -> !hold.isValid());
    }

    @Test
    @Tag("long")
    void aHoldOutlivesAPlannedFailover() {
        Hold hold = hold(clients.connect(group.plainUrl()), "a");
        CompletableFuture<Hold> waiter = waitFor(clients.connect(group.plainUrl()), "a");
        failOver();
        assertStaysValid(hold, Duration.ofSeconds(11));
        assertThat(waiter).isNotDone();
        hold.close();
        assertTakesOver(waiter, hold);
    }

    @Test
    @Tag("long")
    void aClaimThatTheOldPrimaryMaySoonExpireDoesNotGoOnAtTheNewOne() {
        new BareStore(group.plainUrl()).close();
        RedisConsole.ask(group.leader(), "HSET", "holdfast:state", "since", 1);
        Duration grace = Duration.ofMinutes(30);
        BareStore brief = clients.add(new BareStore(group.plainUrl(), Duration.ofMinutes(2), grace));
        BareStore lasting = clients.add(new BareStore(group.plainUrl(), grace, grace));
        Claim expiring = brief.claim("a");
        Claim safe = lasting.claim("b");
        brief.take(expiring);
        lasting.take(safe);
        // A replica's stream starts up to a second after its link is up.
        soon().until(() -> group.replicasOf(group.leader()).stream()
                .allMatch(replica -> RedisConsole.ask(replica, "EXISTS", "holdfast:bare:lock:a", "holdfast:bare:lock:b")
                        .equals("2")));
        failOver();

        // Once the old primary is a replica, both clients have to move.
        soon().until(() -> group.replicasOf(group.leader()).size() == 2);
        soon().ignoreExceptions().until(() -> brief.renew(expiring).equals(Outcome.GONE));
        soon().ignoreExceptions()
                .untilAsserted(() -> assertThat(lasting.renew(safe)).isInstanceOf(Outcome.Kept.class));
    }

    @Test
    @Tag("long")
    void withOneSentinelDeadLockingGoesOnWhileTheOtherReplicaHasYetToFollow() {
        LockClient client = clients.guarded(group.plainUrl());
        Node leading = group.sentinels().get(0);
        group.sentinels().get(2).kill();
        RedisConsole.ask(leading, "SENTINEL", "SET", PRIMARY_NAME, "failover-timeout", 3_600_000);
        group.replicasOf(group.leader())
                .forEach(replica -> RedisConsole.ask(replica, "CONFIG", "SET", "masterauth", "wrong"));
        failOver();

        assertThat(hold(client, "a").isValid()).isTrue();
        assertThat(RedisConsole.ask(leading, "SENTINEL", "MASTER", PRIMARY_NAME))
                .contains("reconf_slaves");
    }

    @Test
    @Tag("long")
    void worksOverABorrowedClientAndNamesMistakes() throws Exception {
        RedissonClient redisson = RedissonTest.redisson(
                clients,
                config -> config.useSentinelServers()
                        .setMasterName(PRIMARY_NAME)
                        .addSentinelAddress(
                                "redis://" + group.sentinels().get(0).address()));
        RedissonTest.assertExcludeAndWakeEachOther(RedissonTest.borrow(clients, redisson), redisson.getLock("a"));

        assertThatThrownBy(() -> clients.connect(group.url().replace(PRIMARY_NAME, "other")))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("watches no primary named 'other'");
        assertThatThrownBy(() ->
                        clients.connect("redis://" + group.sentinels().get(0).address()))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("redis-sentinel://");

        for (Node sentinel : group.sentinels()) {
            RedisConsole.ask(sentinel, (Object[])
                    "ACL SETUSER reader on >secret +info +sentinel|master +sentinel|myid +sentinel|sentinels +sentinel|replicas"
                            .split(" "));
        }
        LockClient client =
                clients.connect(group.url(), "sentinel-username=reader", "sentinel-password=secret", "layout=native");
        assertThat(hold(client, "b").isValid()).isTrue();
        assertThatThrownBy(() -> clients.connect(group.url(), "sentinel-username=reader", "sentinel-password=hunter2"))
                .isInstanceOf(LockConfigException.class)
                .hasMessageNotContaining("hunter2");
    }

    private void failOver() {
        Node old = group.leader();
        soon().ignoreExceptions()
                .until(() -> RedisConsole.ask(group.sentinels().get(0), "SENTINEL", "FAILOVER", PRIMARY_NAME)
                        .equals("OK"));
        soon().until(() -> !old.equals(group.leader()));
    }
}
