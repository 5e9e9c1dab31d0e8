package dev.holdfast.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.chaos.Application.Release;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Nodes share a Redis and a namespace, but only some of them send {@code pay:*} to etcd, with no migration. */
@Tag("long")
class ChangedRoutingTest {
    private static final Duration LEASE = Duration.ofSeconds(3);
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @AutoClose
    private static RedisServer redis;

    @AutoClose
    private static EtcdServer etcd;

    private final String namespace = UUID.randomUUID().toString();

    @BeforeAll
    static void start() throws Exception {
        LastRelease.jar();
        redis = RedisServer.start();
        etcd = EtcdServer.start();
    }

    @ParameterizedTest(name = "the old node runs the {0} release")
    @EnumSource
    void newNodeIsRefusedANameThatAnOldNodeHoldsInRedis(Release release) throws Exception {
        try (Application old = connect(release, redisAlone())) {
            old.take("pay:1", "exclusive");
            try (LockClient next = client(paymentsOnEtcd())) {
                assertThatThrownBy(() -> next.lock("pay:1").acquire(PATIENCE))
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContainingAll("'pay:1'", "holdfast.use.payments.migrate-to=etcd://");
                assertThat(old.test("valid", "pay:1")).isTrue();

                try (Hold _ = next.lock("stock").acquire(PATIENCE)) {
                    assertThat(old.test("try", "stock", "exclusive"))
                            .as("the old node was granted a held name that both send to Redis")
                            .isFalse();
                }
            }
        }
    }

    @Test
    void oldNodeIsRefusedANameThatANewNodeHoldsInEtcd() throws Exception {
        try (LockClient next = client(paymentsOnEtcd());
                Hold hold = next.lock("pay:1").acquire(PATIENCE);
                LockClient old = client(redisAlone())) {
            assertThatThrownBy(() -> old.lock("pay:1").acquire(PATIENCE))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll("'pay:1'", "migrate-to");
            assertThat(hold.isValid()).isTrue();
        }
    }

    @Test
    void nodeOfTheLastReleaseFindsANameBusyThatANewNodeHoldsInEtcd() throws Exception {
        try (Application old = connect(Release.LAST, redisAlone());
                LockClient next = client(paymentsOnEtcd());
                Hold hold = next.lock("pay:1").acquire(PATIENCE)) {
            assertThat(old.test("try", "pay:1", "exclusive"))
                    .as("the old node was granted a held name")
                    .isFalse();
            assertThat(hold.isValid()).isTrue();
        }
    }

    @ParameterizedTest(name = "the mail service runs the {0} release")
    @EnumSource
    void servicesThatUseDifferentNamesKeepWorkingWhileOneIsUpgraded(Release release) throws Exception {
        try (Application mail = connect(release, redisAlone());
                Application oldShop = connect(Release.LAST, paymentsOnEtcd())) {
            mail.take("mail:1", "exclusive");
            long before = oldShop.take("pay:1", "exclusive");
            try (LockClient shop = client(paymentsOnEtcd())) {
                assertThat(shop.lock("pay:1").tryAcquire()).isEmpty();
                oldShop.ask("release", "pay:1");
                try (Hold payment = shop.lock("pay:1").acquire(PATIENCE)) {
                    assertThat(payment.token()).isGreaterThan(before);
                    assertThat(oldShop.test("try", "pay:1", "exclusive")).isFalse();
                    oldShop.ask("disconnect");
                    // For this long, the services have time to settle whether payments are mirrored in Redis.
                    await().pollInSameThread()
                            .atMost(PATIENCE)
                            .during(LEASE)
                            .until(() -> isFree(shop, "pay:2")
                                    && isFree(shop, "order:1")
                                    && mail.test("try", "mail:2", "exclusive"));
                    assertThat(payment.isValid()).isTrue();
                }
            }
            assertThat(mail.test("valid", "mail:1")).isTrue();
        }
    }

    private static boolean isFree(LockClient client, String name) throws Exception {
        return client.lock(name).call(PATIENCE, Hold::isValid);
    }

    private Map<String, String> redisAlone() {
        Map<String, String> keys = new HashMap<>(Servers.keys(redis.url(), LEASE));
        keys.put("holdfast.namespace", namespace);
        return keys;
    }

    private Map<String, String> paymentsOnEtcd() {
        Map<String, String> keys = redisAlone();
        keys.put("holdfast.use.payments.names", "pay:*");
        keys.put("holdfast.use.payments.url", etcd.url());
        return keys;
    }

    private static LockClient client(Map<String, String> keys) {
        LockClient.Builder builder = LockClient.builder();
        keys.forEach(builder::set);
        return builder.build();
    }

    private static Application connect(Release release, Map<String, String> keys) throws Exception {
        Application application = Application.start(release, keys);
        try {
            application.ask("connect");
            return application;
        } catch (Exception e) {
            application.close();
            throw e;
        }
    }
}
