package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.PATIENCE;
import static dev.holdfast.redis.Clients.hold;
import static dev.holdfast.redis.Clients.soon;
import static dev.holdfast.redis.Clients.waitFor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Batches;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Holdfast beside an application's own Redisson. */
class RedissonTest {
    @RegisterExtension
    final Clients clients = new Clients();

    private final RedisServer server = clients.add(RedisServer.start());

    static RedissonClient redisson(Clients clients, Consumer<Config> servers) {
        Config config = new Config().setNettyThreads(2).setThreads(2).setLockWatchdogTimeout(3_600_000);
        servers.accept(config);
        RedissonClient client = Redisson.create(config);
        clients.add(() -> client.shutdown(0, 5, TimeUnit.SECONDS));
        return client;
    }

    static LockClient borrow(Clients clients, RedissonClient redisson) {
        return clients.add(LockClient.builder()
                .connection(redisson)
                .set("holdfast.restart-grace", "0")
                .set("holdfast.close-wait", "0")
                .set("holdfast.layout", "native")
                .set("holdfast.lease", "PT1H")
                .build());
    }

    /** Both leases are an hour, so each side gets the lock in time only if the other wakes it. */
    static void assertExcludeAndWakeEachOther(LockClient client, RLock rlock) throws Exception {
        String name = rlock.getName();
        CompletableFuture<Hold> waiter;
        rlock.lock();
        try {
            assertThat(client.lock(name).tryAcquire()).isEmpty();
            assertThat(client.inspect(name).orElseThrow().holders()).hasSize(1);
            waiter = waitFor(client, name);
        } finally {
            rlock.unlock();
        }
        Hold hold = waiter.join();

        assertThat(rlock.tryLock()).isFalse();
        CompletableFuture<Void> theirs = rlock.lockAsync(1).toCompletableFuture();
        assertThat(rlock.tryLock(200, TimeUnit.MILLISECONDS)).isFalse();
        assertThat(theirs).isNotDone();
        hold.close();
        theirs.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        rlock.unlockAsync(1).get();
    }

    /** Every thread goes on until each has had the lock often enough, so a side that starves fails. */
    static void assertShareUnderContention(Lock... locks) {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger overlaps = new AtomicInteger();
        AtomicInteger unfinished = new AtomicInteger(locks.length);
        List<CompletableFuture<Void>> threads = new ArrayList<>();
        for (Lock lock : locks) {
            Runnable work = () -> {
                for (int turns = 1; unfinished.get() > 0; turns++) {
                    lock.lock();
                    try {
                        overlaps.addAndGet(inside.getAndIncrement());
                        LockSupport.parkNanos(200_000);
                        inside.decrementAndGet();
                    } finally {
                        lock.unlock();
                    }
                    unfinished.addAndGet(turns == 20 ? -1 : 0);
                }
            };
            threads.add(CompletableFuture.runAsync(work, task -> new Thread(task).start()));
        }
        try {
            assertThat(Batches.all(threads)).succeedsWithin(PATIENCE);
        } finally {
            unfinished.set(0);
        }
        assertThat(overlaps).hasValue(0);
    }

    private RedissonClient redisson() {
        return redisson(
                clients,
                config -> config.useSingleServer().setAddress(server.plainUrl()).setConnectionMinimumIdleSize(1));
    }

    @Test
    void nativeLocksAndRLocksExcludeAndWakeEachOther() throws Exception {
        RedissonClient redisson = redisson();
        LockClient client = clients.connect(server.url(), "layout=native", "lease=PT1H");
        for (String name : List.of("order:42", "{user}:é *", "a{b")) {
            assertExcludeAndWakeEachOther(client, redisson.getLock(name));
        }
    }

    @Test
    void neitherSideStarvesUnderContention() {
        RedissonClient redisson = redisson();
        LockClient first = clients.connect(server.url(), "layout=native");
        LockClient second = clients.connect(server.url(), "layout=native");
        assertShareUnderContention(
                redisson.getLock("hot"),
                redisson.getLock("hot"),
                first.lock("hot").asLock(),
                first.lock("hot").asLock(),
                second.lock("hot").asLock());
    }

    @Test
    void theUsualLayoutIsAnRLockUnderItsKey() throws Exception {
        RLock rlock = redisson().getLock("holdfast:default:lock:a");
        Hold hold = hold(clients.connect(server.url(), "lease=PT1H"), "a");
        CompletableFuture<Void> theirs = rlock.lockAsync(1).toCompletableFuture();
        soon().until(() -> !RedisConsole.ask(server.leader(), "PUBSUB", "CHANNELS", "redisson*")
                .isEmpty());
        assertThat(theirs).isNotDone();
        hold.close();
        assertThat(theirs).succeedsWithin(PATIENCE);
    }

    @Test
    void aNativeNameNeverDamagesOtherData() {
        LockClient client = clients.connect(server.url(), "layout=native");
        RedisConsole.ask(server.leader(), "SET", "text", "value");
        RedisConsole.ask(server.leader(), "HSET", "user", "name", "Ann");
        hold(client, "[a]*");

        assertThatThrownBy(() -> client.lock("text").tryAcquire()).isInstanceOf(LockConfigException.class);
        assertThat(client.lock("user").tryAcquire()).isEmpty();
        assertThatThrownBy(() -> client.lock("holdfast:state").tryAcquire())
                .isInstanceOf(IllegalArgumentException.class);
        assertThat(client.list("")).hasSize(1);
        assertThat(client.list("[a]")).hasSize(1);
        assertThat(RedisConsole.ask(server.leader(), "GET", "text")).isEqualTo("value");
        assertThat(RedisConsole.list(server.leader(), "HGETALL", "user")).containsExactly("name", "Ann");
    }

    @Test
    void aBorrowedClientLendsItsPasswordAndDatabaseAndStaysOpen() throws Exception {
        RedisConsole.ask(server.leader(), "CONFIG", "SET", "requirepass", "secret");
        RedissonClient redisson = redisson(
                clients,
                config -> config.setPassword("secret")
                        .useSingleServer()
                        .setAddress(server.plainUrl())
                        .setDatabase(2)
                        .setConnectionMinimumIdleSize(1));
        LockClient client = borrow(clients, redisson);
        assertExcludeAndWakeEachOther(client, redisson.getLock("a"));
        client.close();
        assertThat(redisson.getLock("a").tryLock()).isTrue();
    }
}
