package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.client;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.testbed.ZooKeeperServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NativeLayoutTest {
    private static ZooKeeperServer server;
    private static Admin admin;
    private static LockClient locks;

    @BeforeAll
    static void start() {
        server = ZooKeeperServer.start();
        admin = Admin.of(server.address());
        locks = open();
    }

    private static LockClient open() {
        return client(server.url() + "?layout=native", "default").build();
    }

    @AfterAll
    static void stop() {
        locks.close();
        admin.close();
        server.close();
    }

    @Test
    void holdfastWaitsForAMutexAndShowsItsHolder() throws Exception {
        String name = "/shop/orders/caf\u00e9 42";
        InterProcessMutex mutex = new InterProcessMutex(admin.curator, name);
        mutex.acquire();
        assertThat(locks.lock(name).tryAcquire()).isEmpty();
        CompletableFuture<Hold> waiting = locks.lock(name).acquireAsync(LONG);
        eventually().until(() -> admin.queue(name).size() == 2);
        LockInfo info = locks.inspect(name).orElseThrow();
        assertThat(info.holders()).extracting(LockInfo.Claimant::token).containsExactly(0L);
        assertThat(info.waiters()).hasSize(1);
        assertThat(waiting).isNotDone();
        mutex.release();
        result(waiting).close();
    }

    @Test
    void aMutexWaitsForHoldfastsWritersAndReaders() throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(admin.curator, "/b");
        for (DistributedLock lock :
                List.of(locks.lock("/b"), locks.readWriteLock("/b").read())) {
            Hold held = lock.acquire(LONG);
            assertThat(mutex.acquire(50, MILLISECONDS)).isFalse();
            FutureTask<Boolean> waiting = new FutureTask<>(() -> {
                mutex.acquire();
                mutex.release();
                return held.isValid();
            });
            new Thread(waiting).start();
            eventually().until(() -> admin.queue("/b").size() == 2);
            held.close();
            assertThat(waiting.get(LONG.toSeconds(), SECONDS)).isFalse();
        }
    }

    @Test
    void bothLibrariesExcludeEachOtherUnderContention() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger overlaps = new AtomicInteger();
        Callable<Void> work = () -> {
            overlaps.addAndGet(inside.getAndIncrement());
            Thread.sleep(1);
            inside.decrementAndGet();
            return null;
        };
        ExecutorService threads = Executors.newCachedThreadPool();
        try (LockClient second = open();
                Admin other = Admin.of(server.address())) {
            List<Callable<Void>> cycles = new ArrayList<>();
            for (LockClient each : List.of(locks, locks, second)) {
                cycles.add(() -> each.lock("/stock/1").call(LONG, hold -> work.call()));
            }
            for (Admin each : List.of(admin, other)) {
                InterProcessMutex mutex = new InterProcessMutex(each.curator, "/stock/1");
                cycles.add(() -> {
                    assertThat(mutex.acquire(LONG.toSeconds(), SECONDS)).isTrue();
                    work.call();
                    mutex.release();
                    return null;
                });
            }
            List<Future<?>> runs = new ArrayList<>();
            for (Callable<Void> cycle : cycles) {
                runs.add(threads.submit(() -> {
                    for (int i = 0; i < 60; i++) {
                        cycle.call();
                    }
                    return null;
                }));
            }
            for (Future<?> run : runs) {
                run.get();
            }
        } finally {
            threads.shutdownNow();
        }
        assertThat(overlaps).hasValue(0);
    }

    @Test
    void anApplicationsOwnNodeServesAsALockAndIsNeverRemoved() throws Exception {
        admin.curator.create().creatingParentsIfNeeded().forPath("/config/app", "precious".getBytes(UTF_8));
        try (LockClient passing = open()) {
            passing.lock("/config/app").acquire(LONG).close();
        }
        assertThat(admin.curator.getData().forPath("/config/app"))
                .asString(UTF_8)
                .isEqualTo("precious");
    }

    @Test
    void nestedNamesAreSeparateLocksAndAreListed() throws Exception {
        List<String> names = List.of("/tree/a", "/tree/a/1", "/tree/ab", "/tree/b");
        try (Hold all = locks.lockAll(names).acquire(LONG)) {
            assertThat(all.tokens()).hasSize(4);
            assertThat(locks.list("/tree/a")).extracting(LockInfo::name).isEqualTo(names.subList(0, 3));
            assertThat(locks.list("")).extracting(LockInfo::name).containsAll(names);
            assertThat(locks.list("tree")).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "order:42",
                "/",
                "/a/",
                "/a//b",
                "/a/../b",
                "/a\nb",
                "/\ud83d\ude00",
                "/zookeeper/config",
                "/holdfast",
                "/a/lock-0000000001",
                "/a/block-1234567890/b"
            })
    void anUnsafeNameIsRefused(String name) {
        assertThatThrownBy(() -> locks.lock(name).tryAcquire())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("layout=native");
    }
}
