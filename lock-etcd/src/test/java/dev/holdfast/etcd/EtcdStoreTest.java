package dev.holdfast.etcd;

import static dev.holdfast.etcd.Layout.bytes;
import static dev.holdfast.etcd.Waits.LONG;
import static dev.holdfast.etcd.Waits.eventually;
import static dev.holdfast.etcd.Waits.queue;
import static dev.holdfast.etcd.Waits.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.Ports;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.grpc.Context;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How the store uses a healthy server. */
class EtcdStoreTest extends OneServerTest {
    private static final String WATCHERS = "etcd_debugging_mvcc_watcher_total";

    @Test
    void aBusyLockReusesItsKeySoEtcdsIndexDoesNotGrow() {
        Set<ByteSequence> keys = new HashSet<>();
        try (LockClient client = LockClient.connect(server.url())) {
            for (int i = 0; i < 20; i++) {
                Hold hold = take(client, "reused");
                keys.add(admin.keys(LOCKS + "reused/").get(0).getKey());
                hold.close();
            }
        }
        assertThat(keys).hasSize(1);
    }

    @Test
    void tryingABusyLockAgainWritesNothing() {
        try (LockClient holder = LockClient.connect(server.url());
                LockClient poller = LockClient.connect(server.url())) {
            Hold first = take(holder, "polled");
            assertThat(poller.lock("polled").tryAcquire()).isEmpty();
            long revision = admin.put("mark", "before");
            for (int i = 0; i < 5; i++) {
                assertThat(poller.lock("polled").tryAcquire()).isEmpty();
            }
            assertThat(admin.put("mark", "after")).isEqualTo(revision + 1);
            first.close();
            poller.lock("polled").tryAcquire().orElseThrow().close();
        }
    }

    @Test
    void onlyANameThatIsWaitedForIsWatched() throws Exception {
        try (LockClient holder = LockClient.connect(server.url());
                LockClient waiter = LockClient.connect(server.url() + "?lease=3s")) {
            eventually().until(() -> admin.metric(WATCHERS) == 0);
            Hold first = take(holder, "watched");
            assertThat(waiter.lock("watched").tryAcquire()).isEmpty();
            assertThat(admin.metric(WATCHERS)).isZero();

            CompletableFuture<Hold> waiting = queue(waiter, "watched");
            eventually().until(() -> admin.metric(WATCHERS) == 1);
            first.close();
            waiting.join().close();
            eventually().until(() -> admin.metric(WATCHERS) == 0);
        }
    }

    @Test
    void aLongQueueDrainsWithOneRequestForEachRelease() throws Exception {
        String requests = "grpc_server_started_total";
        try (LockClient client = LockClient.connect(server.url() + "?lease=60s")) {
            Hold first = take(client, "line");
            List<CompletableFuture<Void>> waiters = new ArrayList<>();
            for (int i = 0; i < 300; i++) {
                waiters.add(client.fairLock("line").acquireAsync(LONG).thenAccept(Hold::close));
            }
            eventually().until(() -> admin.keys(LOCKS + "line/").size() == 301);
            long before = admin.metric(requests);
            first.close();
            waiters.forEach(CompletableFuture::join);

            // The rest is for heartbeats and re-checks.
            assertThat(admin.metric(requests) - before).isBetween(150L, 450L);
        }
    }

    @Test
    void keysOfOthersBeneathANameAreNotClaims() {
        admin.put(LOCKS + "a/note", "left by an operator");
        try (LockClient client = LockClient.connect(server.url())) {
            List<Hold> holds = List.of(take(client, "a"), take(client, "a/1"), take(client, "ab"));
            assertThat(client.list("a"))
                    .hasSize(3)
                    .allMatch(lock -> lock.holders().size() == 1);
            holds.forEach(Hold::close);
        }
    }

    @Test
    void aBatchOfTheLongestNamesFitsTheServersLimits() {
        try (EtcdServer strict = EtcdServer.start("--max-txn-ops=16")) {
            assertThatThrownBy(() -> LockClient.connect(strict.url()))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("max-txn-ops");
            for (String url : List.of(server.url(), strict.url() + "?max-txn-ops=16")) {
                try (LockClient client = LockClient.connect(url)) {
                    List<CompletableFuture<Hold>> holds = IntStream.range(100, 400)
                            .mapToObj(i -> client.lock("é".repeat(254) + i).acquireAsync(LONG))
                            .toList();
                    assertThat(holds).allMatch(hold -> hold.join().isValid());
                    holds.forEach(hold -> hold.join().close());
                }
            }
        }
    }

    @Test
    void theApplicationsClientKeepsItsNamespaceAndStaysOpen() {
        try (Client own = Client.builder()
                .endpoints("http://" + server.address())
                .namespace(bytes("tenant/"))
                .build()) {
            try (LockClient holder = LockClient.builder().connection(own).build();
                    LockClient waiter = LockClient.builder().connection(own).build()) {
                Hold first = take(holder, "borrowed");
                CompletableFuture<Hold> waiting = queue(waiter, "borrowed");
                assertThat(admin.keys("tenant/" + LOCKS + "borrowed/")).hasSize(2);
                assertThat(holder.list("")).hasSize(1);
                first.close();
                waiting.join().close();
            }
            assertThat(own.getKVClient()
                            .get(bytes("holdfast/"), Queues.PREFIX)
                            .join()
                            .getKvs())
                    .extracting(key -> key.getKey().toString())
                    .containsExactly("holdfast/default/records/~control");
        }
    }

    @Test
    void aCallersCancelledGrpcContextDoesNotFailRequests() throws Exception {
        try (LockClient client = LockClient.connect(server.url());
                Context.CancellableContext ended = Context.current().withCancellation()) {
            ended.cancel(null);
            ended.call(() -> client.lock("context").tryAcquire()).orElseThrow().close();
            assertThat(admin.keys(LOCKS + "context/")).isEmpty();
        }
    }

    @Test
    void diagnosisCoversVersionMembersAlarmsAndCompaction() {
        try (LockClient client = LockClient.connect(server.url())) {
            assertThat(client.diagnose().get("default"))
                    .noneMatch(finding -> finding.message().contains("Not checked"))
                    .noneMatch(finding -> finding.level() == Finding.Level.ERROR)
                    .extracting(Finding::subject)
                    .contains("version", "members", "alarms", "compaction");
        }
    }

    @ParameterizedTest
    @CsvSource({"3.3.27, false", "3.4.23, false", "3.4.42, true", "3.5.27, false", "3.6.9, true", "3.7.0-rc.1, true"})
    void versionsWithLeaseFaultsAreKnown(String version, boolean fixed) {
        assertThat(Diagnosis.hasLeaseFixes(version)).isEqualTo(fixed);
    }

    @ParameterizedTest
    @CsvSource({
        "/locks, has no path",
        "?max-txn-ops=many, max-txn-ops",
        "?max-txn-ops=3, at least 4",
        "?tls-ca=missing.pem, tls-ca",
        "?tls-ca=pom.xml, must be PEM",
        "?tls-key=pom.xml, tls-cert",
        "?tls=false&tls-ca=pom.xml, tls=false",
        "?username=me, password",
        "?username=me&password=secret, auth enable"
    })
    void aBadUrlIsRefusedWithItsFix(String rest, String fix) {
        assertThatThrownBy(() -> LockClient.connect(server.url() + rest))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining(fix);
    }

    @Test
    void oneLiveEndpointIsEnough() {
        String dead = "etcd://127.0.0.1:" + Ports.free();
        assertThatThrownBy(() -> LockClient.connect(dead)).isInstanceOf(LockUnavailableException.class);
        try (LockClient client = LockClient.connect(dead + "," + server.address());
                Hold hold = take(client, "reachable")) {
            assertThat(hold.isValid()).isTrue();
        }
    }
}
