package dev.holdfast.zookeeper;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static dev.holdfast.zookeeper.Fixtures.result;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.spi.Turn;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BareStoreTest {
    private static InsideServer server;
    private static Admin admin;

    private final String space = namespace();
    private BareStore one;
    private BareStore two;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        server = new InsideServer(directory);
        admin = Admin.of(server.address());
    }

    @BeforeEach
    void open() {
        one = new BareStore(server.address(), space);
        two = new BareStore(admin.curator, space);
    }

    @AfterEach
    void close() {
        one.close();
        two.close();
    }

    @AfterAll
    static void stop() throws Exception {
        admin.close();
        server.close();
    }

    @Test
    void aReleaseAndTheNextClaimAreOneTransaction() throws Exception {
        Claim first = one.claim("a", Mode.EXCLUSIVE);
        Claim second = one.claim("a", Mode.EXCLUSIVE);
        Claim third = one.claim("a", Mode.EXCLUSIVE);
        Claim rival = two.claim("a", Mode.EXCLUSIVE);
        one.apply(ENQUEUE, first);
        assertThat(swap(first, second)).isInstanceOf(Outcome.Granted.class);

        one.apply(RELEASE, second);
        two.apply(ENQUEUE, rival);
        assertThat(one.apply(ENQUEUE, third)).isInstanceOf(Outcome.Kept.class);
        Claim next = two.claim("a", Mode.EXCLUSIVE);
        two.apply(ENQUEUE, next);
        two.apply(RELEASE, rival);
        eventually().until(() -> one.notices.contains("granted " + third.id()));
        assertThat(swap(third, one.claim("a", Mode.EXCLUSIVE))).isInstanceOf(Outcome.Kept.class);
        eventually().until(() -> two.notices.contains("granted " + next.id()));
    }

    private Outcome swap(Claim held, Claim next) throws Exception {
        long before = server.transactions();
        List<Outcome> outcomes =
                result(one.store.apply(List.of(new Request(ENQUEUE, next, 0), new Request(RELEASE, held, 0))));
        assertThat(server.transactions() - before).isEqualTo(1);
        assertThat(outcomes.get(1)).isEqualTo(Outcome.GONE);
        return outcomes.get(0);
    }

    @Test
    void aBatchLargerThanTheServerTakesIsSplit() throws Exception {
        List<Request> batch = IntStream.range(0, 256)
                .mapToObj(i -> one.claim("/".repeat(500) + i, Mode.EXCLUSIVE))
                .map(claim ->
                        new Request(ENQUEUE, new Claim(claim.name(), claim.id(), claim.mode(), "x".repeat(16_000)), 0))
                .toList();
        assertThat(result(one.store.apply(batch))).hasSize(256).hasOnlyElementsOfType(Outcome.Granted.class);
    }

    @Test
    void theHeartbeatSweepsAClaimThatLandedAfterItsRelease() throws Exception {
        Claim late = two.claim("a", Mode.EXCLUSIVE);
        String lock = Admin.lock(space, "a");
        admin.curator
                .create()
                .creatingParentContainersIfNeeded()
                .withMode(CreateMode.EPHEMERAL_SEQUENTIAL)
                .forPath(lock + "/" + ClaimNode.stem(late), ClaimNode.data(late));
        assertThat(result(two.store.renew(List.of(late)))).containsExactly(Outcome.GONE);
        eventually().until(() -> admin.queue(lock).isEmpty());
    }

    /** Random claims and releases, against the shared rule. Nothing but watches tells a waiter of its turn. */
    @Test
    void grantsWhoeverTheRuleGrants() throws Exception {
        Random random = new Random(4);
        Mode[] modes = {Mode.EXCLUSIVE, Mode.SHARED, Mode.SHARED, new Mode(3), new Mode(3), new Mode(3)};
        List<Claim> queue = new ArrayList<>();
        Set<String> granted = new HashSet<>();
        for (int step = 0; step < 400; step++) {
            if (random.nextInt(12) >= queue.size()) {
                Claim claim = (random.nextBoolean() ? one : two).claim("a", modes[random.nextInt(modes.length)]);
                queue.add(claim);
                if (owner(claim).apply(ENQUEUE, claim) instanceof Outcome.Granted) {
                    granted.add(claim.id());
                }
            } else if (queue.get(0).mode().isExclusive() && random.nextBoolean()) {
                Claim shared = new Claim(queue.get(0).name(), queue.get(0).id(), Mode.SHARED, "down");
                queue.set(0, shared);
                owner(shared).apply(Request.Action.UPDATE, shared);
            } else {
                Claim claim = queue.remove(random.nextInt(random.nextBoolean() ? 1 : queue.size()));
                owner(claim).apply(RELEASE, claim);
            }
            for (int i = 0; i < queue.size(); i++) {
                Claim claim = queue.get(i);
                Callable<Boolean> told = () ->
                        granted.contains(claim.id()) || owner(claim).notices.contains("granted " + claim.id());
                if (!(Turn.of(queue.stream().map(Claim::mode).toList(), i) instanceof Turn.Go)) {
                    assertThat(told.call()).as("step %d, claim %d", step, i).isFalse();
                } else if (!told.call()) {
                    eventually().pollInterval(Duration.ofMillis(1)).until(told);
                }
            }
        }
    }

    private BareStore owner(Claim claim) {
        return claim.id().startsWith(one.clientId) ? one : two;
    }

    /** Deleting a record and making it again resets its version, which must not let a stale writer through. */
    @Test
    void aRecordHasOneOwnerAtATimeWhileItIsDeletedAndMadeAgain() throws Exception {
        Name key = Name.of("owner");
        for (int round = 0; round < 40; round++) {
            result(one.store.compareAndSet(key, null, "old", null));
            CompletableFuture<Boolean> stale = two.store.compareAndSet(key, "old", "stale", null);
            CompletableFuture<Boolean> deleted = one.store.compareAndSet(key, "old", null, null);
            CompletableFuture<Boolean> made = one.store.compareAndSet(key, null, "new", null);
            assertThat(result(stale)).isNotEqualTo(result(deleted));
            String left = result(stale) ? "stale" : result(made) ? "new" : null;
            result(made);
            assertThat(result(two.store.compareAndSet(key, left, null, null))).isTrue();
        }
    }

    @Test
    void expiredRecordsAreSweptByAnotherClient() throws Exception {
        result(one.store.compareAndSet(Name.of("kept"), null, "a b", Duration.ofDays(366)));
        result(Batches.all(IntStream.range(0, 300)
                .mapToObj(i -> one.store.compareAndSet(Name.of("job" + i), null, "ran", Duration.ofMillis(50)))
                .toList()));
        one.close();
        eventually().until(() -> {
            result(two.store.renew(List.of()));
            return admin.liveEntries(space).equals(OptionalLong.of(1));
        });
        assertThat(result(two.store.records())).extracting(StoredRecord::value).containsExactly("a b");
    }

    @Test
    void aHundredThousandNamesAreListedWithinTheDefaultReplyLimit() throws Exception {
        Layout layout = new Layout("", space, false);
        for (int i = 0; i < 100_000; i++) {
            String lock = layout.lock(Name.of("order:" + "0".repeat(30) + i));
            server.tree().createNode(lock, Session.EMPTY, ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, 1, 1);
        }
        Set<Name> names = new HashSet<>();
        String cursor = null;
        do {
            LockStore.Page page = result(two.store.names("order:", cursor));
            names.addAll(page.names());
            cursor = page.next();
        } while (cursor != null);
        assertThat(names).hasSize(100_000);
    }
}
