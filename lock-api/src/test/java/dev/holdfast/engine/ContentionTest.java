package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.StripedLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Many threads of several clients, on the in-process store. */
@Timeout(60)
class ContentionTest {
    private static final Duration LONG = Duration.ofSeconds(30);

    private final String url = "mem:" + UUID.randomUUID();
    private final List<LockClient> clients = List.of(LockClient.connect(url), LockClient.connect(url));

    @AfterEach
    void nothingIsLeft() {
        for (LockClient client : clients) {
            assertThat(client.status().get(0).holders()).isZero();
            assertThat(client.status().get(0).waiters()).isZero();
        }
        await().until(() -> clients.get(0).list("").isEmpty());
        clients.forEach(LockClient::close);
    }

    private interface Step {
        void run(LockClient client, Random random) throws Exception;
    }

    private void race(int rounds, Step step) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(12);
        List<Callable<Boolean>> tasks = new ArrayList<>();
        for (int t = 0; t < 12; t++) {
            LockClient client = clients.get(t % 2);
            Random random = new Random(t);
            tasks.add(() -> {
                for (int i = 0; i < rounds; i++) {
                    step.run(client, random);
                }
                return true;
            });
        }
        try {
            for (Future<Boolean> done : pool.invokeAll(tasks)) {
                done.get();
            }
        } finally {
            pool.shutdownNow();
        }
    }

    @Test
    void everyWayOfAskingExcludesAndTokensRise() throws Exception {
        AtomicInteger writers = new AtomicInteger();
        AtomicInteger readers = new AtomicInteger();
        AtomicLong last = new AtomicLong();
        race(2_000, (client, random) -> {
            int way = random.nextInt(9);
            DistributedLock lock = switch (way) {
                case 0 -> client.fairLock("a");
                case 1 -> client.lockAll(List.of("b", "a"));
                case 2, 3 -> client.readWriteLock("a").read();
                default -> client.lock("a");
            };
            Optional<Hold> got = switch (random.nextInt(5)) {
                case 0 -> lock.tryAcquire();
                case 1 -> Optional.of(lock.acquireAsync(LONG).get());
                default -> Optional.of(lock.acquire(LONG));
            };
            if (got.isEmpty()) {
                return;
            }
            try (Hold hold = got.get()) {
                if (way == 2 || way == 3) {
                    readers.incrementAndGet();
                    assertThat(writers).hasValue(0);
                    assertThat(hold.token()).isGreaterThanOrEqualTo(last.get());
                    readers.decrementAndGet();
                } else {
                    assertThat(writers.incrementAndGet()).isOne();
                    assertThat(readers).hasValue(0);
                    assertThat(last.getAndSet(hold.token())).isLessThan(hold.token());
                    LockSupport.parkNanos(1);
                    writers.decrementAndGet();
                }
            }
        });
    }

    @Test
    void aSemaphoreNeverHasMoreHoldersThanPermits() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        race(
                1_000,
                (client, random) -> client.semaphore("s", 3).call(LONG, hold -> {
                    assertThat(inside.incrementAndGet()).isLessThanOrEqualTo(3);
                    LockSupport.parkNanos(1);
                    return inside.decrementAndGet();
                }));
    }

    @Test
    void anyStripeNeverGivesOneStripeTwice() throws Exception {
        Set<Integer> inUse = ConcurrentHashMap.newKeySet();
        race(300, (client, random) -> {
            StripedLock stock = client.striped("stock", 4);
            try (Hold hold = stock.any().acquire(LONG)) {
                assertThat(inUse.add(stock.indexOf(hold))).isTrue();
                LockSupport.parkNanos(1);
                inUse.remove(stock.indexOf(hold));
            }
        });
    }

    @Test
    void cancelledWaitsLeaveNoClaim() throws Exception {
        race(500, (client, random) -> {
            CompletableFuture<Hold> wait =
                    client.lockAll(List.of("c", "d" + random.nextInt(2))).acquireAsync(LONG);
            LockSupport.parkNanos(random.nextInt(100_000));
            if (!wait.cancel(false)) {
                wait.get().close();
            }
        });
        await().until(() -> clients.stream().allMatch(c -> c.status().get(0).holders() == 0));
    }
}
