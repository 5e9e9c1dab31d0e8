package dev.holdfast.etcd;

import static dev.holdfast.etcd.Layout.bytes;
import static dev.holdfast.etcd.Waits.eventually;
import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.spi.Request.Action.UPDATE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.holdfast.LockClient;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.spi.Turn;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.api.DeleteRangeRequest;
import io.etcd.jetcd.options.PutOption;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The store alone, where the engine's re-checks and repeated releases cannot hide a fault. */
@Timeout(120)
class EtcdSpiTest extends OneServerTest {

    @Test
    void theWatchAloneGrantsJustTheClaimsWhoseTurnItIs() throws Exception {
        Random random = new Random(3);
        List<Mode> modes = List.of(Mode.EXCLUSIVE, Mode.SHARED, Mode.SHARED, new Mode(2), new Mode(2));
        List<Claim> queue = new ArrayList<>();
        Set<String> granted = new HashSet<>();
        try (BareStore bare = new BareStore(server.address(), "turns")) {
            for (int i = 0; i < 400; i++) {
                int at = random.nextInt(8);
                if (at >= queue.size()) {
                    Claim claim = bare.claim("name", modes.get(random.nextInt(modes.size())));
                    queue.add(claim);
                    if (bare.apply(ENQUEUE, claim) instanceof Outcome.Granted) {
                        granted.add("granted " + claim.id());
                    }
                } else if (at == 0 && queue.get(0).mode().isExclusive() && random.nextBoolean()) {
                    queue.set(0, new Claim(queue.get(0).name(), queue.get(0).id(), Mode.SHARED, "downgraded"));
                    assertThat(bare.apply(UPDATE, queue.get(0))).isInstanceOf(Outcome.Kept.class);
                } else {
                    Claim leaving = queue.remove(at);
                    assertThat(bare.apply(RELEASE, leaving)).isEqualTo(Outcome.GONE);
                    granted.remove("granted " + leaving.id());
                }
                List<String> due = IntStream.range(0, queue.size())
                        .filter(index -> Turn.of(queue.stream().map(Claim::mode).toList(), index) instanceof Turn.Go)
                        .mapToObj(index -> "granted " + queue.get(index).id())
                        .toList();
                while (granted.size() < due.size()) {
                    String notice = bare.notices.take();
                    if (!notice.startsWith("gone") && !notice.equals("resync")) {
                        granted.add(notice);
                    }
                }
                assertThat(granted).containsExactlyInAnyOrderElementsOf(due);
            }
        }
    }

    @Test
    void aReaderBehindMoreClaimsThanOneReadShowsStillSeesTheWriter() {
        try (BareStore bare = new BareStore(server.address(), "crowd")) {
            for (int i = 0; i < 200; i++) {
                assertThat(bare.apply(ENQUEUE, bare.claim("name", Mode.SHARED))).isInstanceOf(Outcome.Granted.class);
            }
            // The later client's keys sort after all of those.
            try (BareStore later = new BareStore(server.address(), "crowd")) {
                later.apply(ENQUEUE, later.claim("name", Mode.EXCLUSIVE));
                assertThat(bare.apply(ENQUEUE, bare.claim("name", Mode.SHARED))).isInstanceOf(Outcome.Kept.class);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ENQUEUE", "UPDATE", "RELEASE"})
    void aWriteThatLandsAfterItsReleaseLeavesTheKeysNextClaimAlone(Request.Action action) {
        Delayer delayer = new Delayer();
        try (Client own = Intercepted.client(server, delayer);
                BareStore bare = new BareStore(own, "late")) {
            Claim first = bare.claim("name", Mode.EXCLUSIVE);
            if (action != ENQUEUE) {
                bare.apply(ENQUEUE, first);
            }
            delayer.armed.set(true);
            Request company = new Request(ENQUEUE, bare.claim("other", Mode.EXCLUSIVE), 0);
            CompletableFuture<List<Outcome>> late = bare.store.apply(List.of(new Request(action, first, 0), company));
            Runnable deliver = delayer.held.join();
            assertThat(bare.apply(RELEASE, first)).isEqualTo(Outcome.GONE);
            Claim next = bare.claim("name", Mode.EXCLUSIVE);
            assertThat(bare.apply(ENQUEUE, next)).isInstanceOf(Outcome.Granted.class);

            deliver.run();
            assertThat(late.join()).first().isInstanceOf(Outcome.Failed.class);
            assertThat(bare.store.claims(next.name()).join())
                    .extracting(StoredClaim::claim)
                    .containsExactly(next);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBareDeleteThatLandsLateLeavesTheNamesNextClaimAlone(boolean timesOut) {
        Delayer delayer = new Delayer();
        try (Client own = Intercepted.client(server, delayer);
                BareStore bare = new BareStore(own, "late-delete")) {
            Claim first = bare.claim("name", Mode.EXCLUSIVE);
            bare.apply(ENQUEUE, first);
            delayer.only = DeleteRangeRequest.class::isInstance;
            delayer.armed.set(true);
            CompletableFuture<List<Outcome>> late = bare.store.apply(List.of(new Request(RELEASE, first, 0)));
            Runnable deliver = delayer.held.join();
            if (timesOut) {
                assertThat(late.join()).singleElement().isInstanceOf(Outcome.Failed.class);
            }
            assertThat(bare.apply(RELEASE, first)).isEqualTo(Outcome.GONE);
            Claim next = bare.claim("name", Mode.EXCLUSIVE);
            assertThat(bare.apply(ENQUEUE, next)).isInstanceOf(Outcome.Granted.class);

            deliver.run();
            assertThat(delayer.answered.join().isOk()).isTrue();
            assertThat(bare.store.claims(next.name()).join())
                    .extracting(StoredClaim::claim)
                    .containsExactly(next);
        }
    }

    @Test
    void aLeaseThatAgedBeforeTheFirstHeartbeatIsRenewedForAClaim() {
        try (BareStore bare = new BareStore(server.address(), "aged")) {
            long lease = bare.store.lease().toNanos();
            bare.skew.set(lease / 2);
            long askedAt = System.nanoTime() + bare.skew.get();

            assertThat(bare.apply(ENQUEUE, bare.claim("name", Mode.EXCLUSIVE)))
                    .isInstanceOfSatisfying(
                            Outcome.Granted.class,
                            granted -> assertThat(granted.expiresAt() - askedAt).isGreaterThanOrEqualTo(lease));
        }
    }

    @Test
    void theHeartbeatSweepsAForgottenClaimOnlyAfterItsPromisedTime() {
        try (BareStore bare = new BareStore(server.address(), "sweep")) {
            Claim kept = bare.claim("kept", Mode.EXCLUSIVE);
            Claim forgotten = bare.claim("forgotten", Mode.EXCLUSIVE);
            bare.apply(ENQUEUE, kept);
            bare.apply(ENQUEUE, forgotten);
            bare.store.renew(List.of(kept)).join();
            assertThat(bare.apply(CHECK, forgotten)).isInstanceOf(Outcome.Granted.class);

            bare.skew.set(bare.store.lease().toNanos());
            assertThat(bare.store.renew(List.of(kept)).join()).singleElement().isInstanceOf(Outcome.Kept.class);
            eventually()
                    .until(() -> admin.keys("holdfast/sweep/locks/forgotten/").isEmpty());
            assertThat(admin.keys("holdfast/sweep/locks/kept/")).hasSize(1);
        }
    }

    @Test
    void theHeartbeatSparesANewClaimThatStillAwaitsItsAnswer() {
        // Other keys fill the claim's first read, so it needs a second.
        admin.put("holdfast/entering/locks/name/one", "no claim");
        admin.put("holdfast/entering/locks/name/two", "no claim");
        Delayer put = new Delayer();
        Delayer read = new Delayer();
        try (Client own = Intercepted.client(server, put, read);
                BareStore bare = new BareStore(own, "entering")) {
            Claim claim = bare.claim("name", Mode.EXCLUSIVE);
            put.armed.set(true);
            CompletableFuture<List<Outcome>> entering = bare.store.apply(List.of(new Request(ENQUEUE, claim, 0)));
            Runnable deliverPut = put.held.join();
            read.armed.set(true);
            deliverPut.run();
            Runnable deliverRead = read.held.join();
            bare.store.renew(List.of()).join();
            deliverRead.run();
            entering.join();

            assertThat(bare.store.renew(List.of(claim)).join()).singleElement().isInstanceOf(Outcome.Kept.class);
            assertThat(bare.apply(CHECK, claim)).isInstanceOf(Outcome.Granted.class);
        }
    }

    @Test
    void aClaimThatIsBeingSweptIsPromisedNoMoreTime() {
        Delayer delayer = new Delayer();
        try (Client own = Intercepted.client(server, delayer);
                BareStore bare = new BareStore(own, "swept")) {
            Claim claim = bare.claim("name", Mode.EXCLUSIVE);
            Outcome granted = bare.apply(ENQUEUE, claim);
            bare.skew.set(bare.store.lease().toNanos() / 2);
            bare.store.renew(List.of()).join();

            // A heartbeat with an older list finds the claim lapsed, and a check overtakes the sweep's delete.
            bare.skew.set(bare.store.lease().toNanos());
            delayer.only = request -> request instanceof DeleteRangeRequest delete
                    && delete.getKey().toStringUtf8().contains("/locks/");
            delayer.armed.set(true);
            bare.store.renew(List.of()).join();
            Runnable delete = delayer.held.join();
            assertThat(bare.apply(CHECK, claim)).isEqualTo(granted);
            delete.run();
        }
    }

    @Test
    void aRecordLastsItsLifeAndLeavesNoLeaseBehind() throws Exception {
        Name key = Name.of("job");
        try (BareStore bare = new BareStore(server.address(), "records")) {
            assertThat(bare.store
                            .compareAndSet(key, null, "a b", Duration.ofDays(1))
                            .join())
                    .isTrue();
            long replaced = admin.keys("holdfast/records/records/").get(0).getLease();
            long start = System.nanoTime();
            assertThat(bare.store
                            .compareAndSet(key, "a b", "c", Duration.ofMillis(900))
                            .join())
                    .isTrue();

            eventually().until(() -> bare.store.read(key).join() == null);
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(900));
            assertThat(bare.store.compareAndSet(key, "c", "d", null).join()).isFalse();
            assertThat(bare.store.compareAndSet(key, null, "d", null).join()).isTrue();
            assertThat(admin.etcdctl("lease", "list").inputReader(UTF_8).lines())
                    .noneMatch(line -> line.endsWith(Long.toHexString(replaced)));
        }
    }

    @Test
    void listingsSpanPages() {
        try (BareStore bare = new BareStore(server.address(), "pages")) {
            List<Request> claims = IntStream.range(0, 1100)
                    .mapToObj(i -> new Request(ENQUEUE, bare.claim("n" + i, Mode.EXCLUSIVE), 0))
                    .toList();
            Futures.inChunks(claims, bare.store.maxBatch(), bare.store::apply).join();
            var first = bare.store.names("n", null).join();
            var second = bare.store.names("n", first.next()).join();
            assertThat(second.next()).isNull();
            assertThat(first.names()).hasSize(1000).doesNotContainAnyElementsOf(second.names());
            assertThat(second.names()).hasSize(100);

            IntStream.range(0, 70)
                    .forEach(i -> bare.store
                            .compareAndSet(Name.of("r" + i), null, "v", null)
                            .join());
            assertThat(bare.store.records().join()).hasSize(70);
        }
    }

    /** Each line of the fixture is a lease in seconds, a key and a value. Never change it: add another beside it. */
    @Test
    void layoutVersionOneOpens() throws Exception {
        try (InputStream fixture = getClass().getResourceAsStream("layout-1.tsv")) {
            for (String line : new String(fixture.readAllBytes(), UTF_8).lines().toList()) {
                String[] fields = line.split("\t", 3);
                long ttl = Long.parseLong(fields[0]);
                long lease = ttl == 0
                        ? 0
                        : admin.client.getLeaseClient().grant(ttl).join().getID();
                PutOption attached = PutOption.builder().withLeaseId(lease).build();
                admin.client
                        .getKVClient()
                        .put(bytes(fields[1]), bytes(fields[2]), attached)
                        .join();
            }
        }
        try (BareStore bare = new BareStore(server.address(), "fixture")) {
            assertThat(bare.store.claims(Name.of("order/é 42")).join())
                    .extracting(stored -> stored.claim().mode(), StoredClaim::granted)
                    .containsExactly(tuple(Mode.EXCLUSIVE, true), tuple(Mode.SHARED, false));
            assertThat(bare.store.records().join())
                    .extracting(StoredRecord::key, stored -> stored.lifeLeft() == null)
                    .containsExactlyInAnyOrder(tuple(Name.reserved("control"), true), tuple(Name.of("nightly"), false));
        }
        try (LockClient client = LockClient.connect(server.url() + "?namespace=fixture")) {
            assertThat(client.lock("order/é 42").tryAcquire()).isEmpty();
            assertThat(client.semaphore("pool", 1).tryAcquire()).isEmpty();
            assertThat(client.inspect("pool").orElseThrow().holders().get(0).host())
                    .isEqualTo("app-1");
        }
    }
}
