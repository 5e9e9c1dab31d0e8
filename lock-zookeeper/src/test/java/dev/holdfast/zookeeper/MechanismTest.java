package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.client;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static dev.holdfast.zookeeper.Fixtures.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockInfo;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Batches;
import dev.holdfast.tck.FaultProxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.zookeeper.ZooDefs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is sent to the server, and what stays there. */
class MechanismTest {
    /** So long that no heartbeat or re-check falls within a short test: only a watch can wake a waiter. */
    private static final Duration QUIET = Duration.ofMinutes(2);

    private static InsideServer server;
    private static Admin admin;

    private final String space = namespace();
    private final String lock = Admin.lock(space, "a");

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        server = new InsideServer(directory);
        admin = Admin.of(server.address());
    }

    @AfterAll
    static void stop() throws Exception {
        admin.close();
        server.close();
    }

    private LockClient open(Duration lease) {
        return client(server.url(), space).lease(lease).build();
    }

    private LockClient open() {
        return open(Duration.ofSeconds(5));
    }

    private CompletableFuture<Hold> queue(DistributedLock waiter, int claims) {
        CompletableFuture<Hold> hold = waiter.acquireAsync(LONG);
        eventually().until(() -> admin.queue(lock).size() == claims);
        return hold;
    }

    @Test
    void aLoneCycleIsTwoTransactionsAndLeavesNothing() throws Exception {
        try (LockClient locks = open(QUIET)) {
            long nodes = server.tree().getNodeCount();
            long transactions = server.transactions();
            long requests = server.requests();
            for (int i = 0; i < 100; i++) {
                locks.lock("order:" + i % 50).acquire(LONG).close();
            }
            assertThat(server.transactions() - transactions).isBetween(200L, 210L);
            assertThat(server.requests() - requests).isBetween(200L, 290L);
            assertThat(server.tree().getNodeCount()).isEqualTo(nodes);
        }
    }

    @Test
    void aBusyNameDoesNotFailItsBatchAndBatchesShareTransactions() throws Exception {
        try (LockClient holder = open(QUIET);
                LockClient locks = open(QUIET);
                Hold held = holder.lock("n7").acquire(LONG)) {
            long transactions = server.transactions();
            List<CompletableFuture<Optional<Hold>>> tries = IntStream.range(0, 2_000)
                    .mapToObj(i -> locks.lock("n" + i).tryAcquireAsync(Duration.ZERO))
                    .toList();
            for (int i = 0; i < tries.size(); i++) {
                assertThat(result(tries.get(i)).isPresent()).as("n" + i).isEqualTo(i != 7);
            }
            assertThat(server.transactions() - transactions).isLessThan(2_000);
            assertThat(held.isValid()).isTrue();
            result(Batches.all(tries.stream()
                    .flatMap(attempt -> attempt.join().stream())
                    .map(Hold::closeAsync)
                    .toList()));
        }
    }

    @Test
    void repeatedTriesOnABusyNameWriteNothing() throws Exception {
        try (LockClient holder = open(QUIET);
                LockClient rival = open(QUIET)) {
            Hold held = holder.lock("a").acquire(LONG);
            assertThat(rival.lock("a").tryAcquire()).isEmpty();
            long transactions = server.transactions();
            for (int i = 0; i < 50; i++) {
                assertThat(rival.lock("a").tryAcquire()).isEmpty();
            }
            assertThat(server.transactions() - transactions).isLessThan(10);
            held.close();
            rival.lock("a").tryAcquire().orElseThrow().close();
        }
    }

    @Test
    void eachWaiterWatchesItsPredecessorAndTakesTheWatchAwayWhenItLeaves() throws Exception {
        try (LockClient holder = open(QUIET);
                LockClient first = open(QUIET);
                LockClient second = open(QUIET)) {
            Hold held = holder.lock("a").acquire(LONG);
            CompletableFuture<Hold> leaves = queue(first.lock("a"), 2);
            CompletableFuture<Hold> stays = queue(second.lock("a"), 3);
            List<String> nodes = admin.queue(lock);
            eventually().until(() -> server.watched(lock).equals(Set.of(nodes.get(0), nodes.get(1))));

            leaves.cancel(true);
            eventually().until(() -> server.watched(lock).equals(Set.of(nodes.get(0))));
            assertThat(stays).isNotDone();
            stays.cancel(true);
            eventually().until(() -> server.watched(lock).isEmpty());
            held.close();
        }
    }

    @Test
    void aDowngradeKeepsItsNodeAndWakesTheReadersBehindIt() throws Exception {
        try (LockClient writer = open(QUIET);
                LockClient reader = open(QUIET);
                LockClient late = open(QUIET)) {
            Hold write = writer.readWriteLock("a").write().acquire(LONG);
            String node = admin.queue(lock).get(0);
            CompletableFuture<Hold> waiting = queue(reader.readWriteLock("a").read(), 2);
            Hold read = writer.readWriteLock("a").read().acquire(LONG);
            write.close();

            result(waiting).close();
            late.readWriteLock("a").read().tryAcquire().orElseThrow().close();
            assertThat(late.lock("a").tryAcquire()).isEmpty();
            assertThat(admin.queue(lock)).containsExactly(node);
            eventually().until(() -> server.watched(lock).isEmpty());
            read.close();
        }
    }

    @Test
    void aLargeSemaphoreWakesItsWaiterWhicheverPermitReturns() throws Exception {
        try (LockClient holder = open(QUIET);
                LockClient waiter = open(QUIET)) {
            List<Hold> permits = new ArrayList<>();
            for (int i = 0; i < 40; i++) {
                permits.add(result(holder.semaphore("a", 40).acquireAsync(LONG)));
            }
            CompletableFuture<Hold> waiting = queue(waiter.semaphore("a", 40), 41);
            eventually().until(() -> server.tree().getWatchCount() == 1);
            assertThat(waiting).isNotDone();
            permits.remove(17).close();
            result(waiting).close();
            permits.forEach(Hold::close);
            eventually().until(() -> server.tree().getWatchCount() == 0);
        }
    }

    @Test
    void aContendedParentIsRemovedWhileClientsRaceItsRemoval() throws Exception {
        try (LockClient one = open();
                LockClient two = open()) {
            AtomicBoolean racing = new AtomicBoolean(true);
            CompletableFuture<?> remover = CompletableFuture.runAsync(
                    () -> {
                        while (racing.get()) {
                            try {
                                admin.curator.delete().forPath(lock);
                            } catch (Exception ignored) {
                                // It is in use, or gone already.
                            }
                        }
                    },
                    task -> new Thread(task).start());
            AtomicInteger inside = new AtomicInteger();
            for (int i = 0; i < 30; i++) {
                List<CompletableFuture<Integer>> calls = Stream.of(one, two)
                        .map(locks -> locks.lock("a")
                                .callAsync(
                                        LONG,
                                        hold -> CompletableFuture.supplyAsync(inside::incrementAndGet)
                                                .whenComplete((count, failure) -> inside.decrementAndGet())))
                        .toList();
                assertThat(result(Batches.all(calls))).containsOnly(1);
            }
            racing.set(false);
            result(remover);

            Hold held = one.lock("a").acquire(LONG);
            CompletableFuture<Hold> waiting = queue(two.lock("a"), 2);
            held.close();
            result(waiting).close();
            eventually().until(() -> !admin.exists(lock));
        }
        assertThat(admin.liveEntries(space)).as("just the control record").hasValue(1);
    }

    @Test
    void arrivalOrderAndTokensSurviveTheEndOfTheParentsCounter() throws Exception {
        List<LockClient> clients = List.of(open(), open(), open());
        Hold held = result(clients.get(0).fairLock("a").acquireAsync(LONG));
        server.tree().setCversionPzxid(lock, Integer.MAX_VALUE - 3, server.transactions());
        List<CompletableFuture<Hold>> waiting = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            waiting.add(queue(clients.get(i % 3).fairLock("a"), i + 2));
        }
        assertThat(admin.queue(lock))
                .filteredOn(node -> node.endsWith("2147483647"))
                .hasSize(9);

        for (int i = 0; i < waiting.size(); i++) {
            assertThat(waiting.subList(i, waiting.size())).noneMatch(CompletableFuture::isDone);
            assertThat(clients.get(0).inspect("a").orElseThrow().holders())
                    .extracting(LockInfo.Claimant::token)
                    .containsExactly(held.token());
            long before = held.token();
            held.close();
            held = result(waiting.get(i));
            assertThat(held.token()).isGreaterThan(before);
        }
        held.close();
        clients.forEach(LockClient::close);
    }

    @Test
    void anExpiredSessionLosesItsHoldsAndTheClientCarriesOn() throws Exception {
        try (LockClient locks = open()) {
            Hold held = locks.lock("a").acquire(LONG);
            CountDownLatch lost = new CountDownLatch(1);
            held.onLost(lost::countDown);
            server.expireOwnerOf(admin.queue(lock).get(0));
            eventually().until(() -> lost.getCount() == 0);
            assertThatThrownBy(held::close).isInstanceOf(LockLostException.class);
            try (Hold next = locks.lock("a").acquire(LONG)) {
                assertThat(next.token()).isGreaterThan(held.token());
                assertThat(held.isValid()).isFalse();
            }
        }
    }

    @Test
    void aWaiterWhoseNodeWasDeletedIsNotGrantedBesideItsSuccessor() throws Exception {
        try (LockClient holder = open();
                LockClient first = open();
                LockClient second = open()) {
            Hold held = holder.lock("a").acquire(LONG);
            CompletableFuture<Hold> removed = queue(first.lock("a"), 2);
            CompletableFuture<Hold> successor = queue(second.lock("a"), 3);
            admin.curator.delete().forPath(admin.queue(lock).get(1));
            held.close();
            Hold next = result(successor);
            eventually().until(() -> admin.queue(lock).size() == 2);
            assertThat(removed).isNotDone();
            next.close();
            result(removed).close();
        }
    }

    @Test
    void aClaimWhoseReplyWasLostIsFoundByItsIdWhileTheSessionLives() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(server.address());
                LockClient locks = client("zookeeper://" + proxy.endpoint(), space)
                        .lease(QUIET)
                        .build();
                Hold witness = locks.lock("witness").acquire(LONG)) {
            proxy.dropReplies();
            CompletableFuture<Hold> attempt = queue(locks.lock("a"), 1);
            attempt.cancel(true);
            proxy.heal();
            eventually().until(() -> admin.queue(lock).isEmpty());
            assertThat(witness.isValid()).isTrue();
            assertThat(admin.queue(Admin.lock(space, "witness"))).hasSize(1);
        }
    }

    @Test
    void aSessionIsRefusedMorePathsThanItsEndCanWrite() throws Exception {
        try (LockClient locks = open(Duration.ofSeconds(30))) {
            List<CompletableFuture<Hold>> attempts = IntStream.range(0, 9_000)
                    .mapToObj(i -> locks.lock("payment:%036d".formatted(i)).acquireAsync(LONG))
                    .toList();
            eventually().until(() -> attempts.stream().allMatch(CompletableFuture::isDone));
            List<Hold> holds = attempts.stream()
                    .filter(attempt -> !attempt.isCompletedExceptionally())
                    .map(CompletableFuture::join)
                    .toList();
            assertThat(holds).hasSizeBetween(5_000, 8_999).allMatch(Hold::isValid);
            assertThatThrownBy(() -> locks.lock("x".repeat(200)).acquire(LONG))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("960000 bytes");
            assertThat(locks.list("payment:" + "0".repeat(34))).hasSize(100);

            result(Batches.all(holds.stream().map(Hold::closeAsync).toList()));
            locks.lock("x".repeat(200)).acquire(LONG).close();
        }
    }

    @Test
    void aQueueTooLongToListIsRefused() throws Exception {
        try (LockClient locks = open()) {
            server.tree().createNode(lock, Session.EMPTY, ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, 1, 1);
            for (int i = 0; i < Line.MAX_CLAIMS; i++) {
                String node = lock + "/lock-%010d".formatted(i);
                server.tree().createNode(node, Session.EMPTY, ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, 1, 1);
            }
            assertThatThrownBy(() -> locks.lock("a").acquire(LONG))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("15000 claims");
            eventually().until(() -> server.tree().getAllChildrenNumber(lock) == Line.MAX_CLAIMS);
        }
    }

    @Test
    void theLeaseIsTheNegotiatedTimeoutAndTheDiagnosisSaysSo() {
        try (LockClient locks = open(Duration.ofMinutes(10))) {
            assertThat(locks.status().get(0).lease()).isEqualTo(Duration.ofMinutes(2));
            List<Finding> findings = locks.diagnose().get("default");
            assertThat(findings)
                    .filteredOn(finding -> finding.level() == Finding.Level.WARNING)
                    .extracting(Finding::subject)
                    .contains("session", "replication", "privileges");
            assertThat(findings)
                    .anyMatch(finding -> finding.message().matches(".* is ZooKeeper 3\\.[\\d.]+, standalone"));
        }
    }

    @Test
    void aDeletedNamespaceIsMadeAgain() throws Exception {
        try (LockClient locks = open()) {
            Hold held = locks.lock("a").acquire(LONG);
            admin.curator.delete().deletingChildrenIfNeeded().forPath("/holdfast/" + space);
            eventually().until(() -> !held.isValid());
            assertThatThrownBy(held::close).isInstanceOf(LockLostException.class);
            try (Hold next = locks.lock("a").acquire(LONG)) {
                assertThat(next.token()).isGreaterThan(held.token());
            }
        }
    }
}
