package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.client;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static dev.holdfast.zookeeper.Fixtures.patient;
import static dev.holdfast.zookeeper.Fixtures.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Watcher;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class BorrowedCuratorTest {
    private static ZooKeeperServer server;
    private static Admin admin;

    private final String space = namespace();

    @BeforeAll
    static void start() {
        server = ZooKeeperServer.start();
        admin = Admin.of(server.address());
    }

    @AfterAll
    static void stop() {
        admin.close();
        server.close();
    }

    @Test
    void aChrootAndANamespaceMeanWhatAPathInTheUrlMeans() throws Exception {
        admin.curator.create().forPath("/jail");
        try (Admin application =
                new Admin(Admin.builder(server.address() + "/jail").namespace("shop"))) {
            try (LockClient borrowing =
                            patient(space).connection(application.curator).build();
                    LockClient own = client(server.url() + "/jail/shop", space).build()) {
                assertThat(borrowing.status().get(0).lease()).isEqualTo(Duration.ofSeconds(20));
                Hold first = own.lock("a").acquire(LONG);
                assertThat(borrowing.lock("a").tryAcquire()).isEmpty();
                CompletableFuture<Hold> waiting = borrowing.lock("a").acquireAsync(LONG);
                eventually()
                        .until(() -> admin.queue("/jail/shop" + Admin.lock(space, "a"))
                                        .size()
                                == 2);
                first.close();
                try (Hold second = result(waiting)) {
                    assertThat(second.token()).isGreaterThan(first.token());
                    assertThat(own.inspect("a").orElseThrow().holders().get(0).token())
                            .isEqualTo(second.token());
                }
            }
            assertThat(application.curator.getState()).isEqualTo(CuratorFrameworkState.STARTED);
            assertThat(application.handle().getEphemerals()).isEmpty();
        }
    }

    @Test
    void aClientClosedDuringAnOutageLeavesNothingOnTheSessionThatLivesOn() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(server.address());
                Admin application = new Admin(Admin.builder(proxy.endpoint()).sessionTimeoutMs(60_000))) {
            application.curator.create().withMode(CreateMode.EPHEMERAL).forPath("/theirs");
            LockClient locks = LockClient.builder()
                    .namespace(space)
                    .connection(application.curator)
                    .build();
            proxy.refuse();
            locks.close();
            proxy.heal();
            eventually()
                    .ignoreExceptions()
                    .until(() -> application.handle().getEphemerals().equals(List.of("/theirs")));
        }
    }

    @Test
    void aWaiterThatLeavesDoesNotDisturbAnotherOnTheSameSession() throws Exception {
        try (Admin application = new Admin(Admin.builder(server.address()));
                LockClient holder = client(server.url(), space).build();
                LockClient one = patient(space).connection(application.curator).build();
                LockClient two = patient(space).connection(application.curator).build()) {
            Hold held = holder.lock("a").acquire(LONG);
            String lock = Admin.lock(space, "a");
            CountDownLatch deleted = new CountDownLatch(1);
            application.handle().exists(admin.queue(lock).get(0), event -> {
                if (event.getType() == Watcher.Event.EventType.NodeDeleted) {
                    deleted.countDown();
                }
            });
            CompletableFuture<Hold> leaves = one.readWriteLock("a").read().acquireAsync(LONG);
            CompletableFuture<Hold> stays = two.readWriteLock("a").read().acquireAsync(LONG);
            eventually().until(() -> admin.queue(lock).size() == 3);
            leaves.cancel(true);
            eventually().until(() -> admin.queue(lock).size() == 2);
            held.close();
            result(stays).close();
            eventually().until(() -> deleted.getCount() == 0);
        }
    }

    @Test
    void aCuratorThatWasNotStartedIsRefused() {
        CuratorFramework latent = Admin.builder(server.address()).build();
        assertThatThrownBy(() -> patient(space).connection(latent).build())
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("Start it");
    }
}
