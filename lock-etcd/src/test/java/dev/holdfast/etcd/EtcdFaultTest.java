package dev.holdfast.etcd;

import static dev.holdfast.etcd.Layout.bytes;
import static dev.holdfast.etcd.Waits.LONG;
import static dev.holdfast.etcd.Waits.eventually;
import static dev.holdfast.etcd.Waits.queue;
import static dev.holdfast.etcd.Waits.staysValid;
import static dev.holdfast.etcd.Waits.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.EtcdServer;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.KeyValue;
import io.grpc.ClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What can go wrong on one etcd server. */
class EtcdFaultTest extends OneServerTest {

    private static LockClient connect(String address) {
        return LockClient.connect("etcd://" + address + "?lease=4s&close-wait=0");
    }

    private static KeyValue lastClaim(String name) {
        return admin.keys(LOCKS + name + "/").stream()
                .max(Comparator.comparingLong(KeyValue::getCreateRevision))
                .orElseThrow();
    }

    @Test
    void aWaiterWhoseLeaseWasRevokedNeverGetsADeadGrant() {
        try (LockClient holder = connect(server.address());
                LockClient waiter = connect(server.address())) {
            Hold first = take(holder, "revoked");
            CompletableFuture<Hold> waiting = queue(waiter, "revoked");
            long revoked = lastClaim("revoked").getLease();
            admin.client.getLeaseClient().revoke(revoked).join();
            first.close();

            try (Hold second = waiting.join()) {
                assertThat(lastClaim("revoked").getLease()).isNotEqualTo(revoked);
                assertThat(second.token()).isGreaterThan(first.token());
                assertThat(holder.lock("revoked").tryAcquire()).isEmpty();
                Waits.staysValid(second, Duration.ofSeconds(1));
            }
        }
    }

    @Test
    void aKeyDeletedByHandIsALossThoughItsLeaseLives() {
        try (LockClient client = connect(server.address())) {
            // Enough claims that the heartbeat lists the lease's keys.
            List<Hold> holds =
                    IntStream.range(0, 200)
                            .mapToObj(i -> client.lock("many" + i).acquireAsync(LONG))
                            .toList()
                            .stream()
                            .map(CompletableFuture::join)
                            .toList();
            admin.client.getKVClient().delete(lastClaim("many7").getKey()).join();

            eventually().until(() -> !holds.get(7).isValid());
            assertThat(holds.stream().filter(Hold::isValid)).hasSize(199);
            holds.stream().filter(Hold::isValid).forEach(Hold::close);
        }
    }

    @Test
    void aWaiterOutlivesACompactionThatItsWatchMissed() {
        try (FaultProxy proxy = FaultProxy.to(server.address());
                LockClient holder = connect(server.address());
                LockClient waiter = connect(proxy.endpoint())) {
            Hold first = take(holder, "compacted");
            CompletableFuture<Hold> waiting = queue(waiter, "compacted");
            proxy.refuse();
            admin.client.getKVClient().compact(admin.put("other", "1")).join();
            first.close();
            admin.client.getKVClient().compact(admin.put("other", "2")).join();
            proxy.heal();

            waiting.join().close();
            eventually().until(() -> admin.keys(LOCKS + "compacted/").isEmpty());
        }
    }

    @Test
    void renewalGoesOnAfterItsStreamIsResetOrStalls() {
        try (FaultProxy proxy = FaultProxy.to(server.address());
                LockClient client = connect(proxy.endpoint());
                Hold hold = take(client, "streams")) {
            proxy.reset();
            staysValid(hold, Duration.ofSeconds(1));
            proxy.dropReplies();
            staysValid(hold, Duration.ofSeconds(1));
            proxy.heal();
            staysValid(hold, Duration.ofSeconds(3));
        }
    }

    @Test
    void aRenewalIsProvedByACommitThatAddsNoRevision() throws IOException {
        String commits = "etcd_server_proposals_applied_total";
        try (EtcdServer own = EtcdServer.start();
                Admin operator = new Admin(own.leader());
                BareStore bare = new BareStore(own.address(), "proved")) {
            Claim claim = bare.claim("name", Mode.EXCLUSIVE);
            bare.apply(Request.Action.ENQUEUE, claim);
            long revision = operator.put("mark", "1");
            long before = operator.metric(commits);
            for (int i = 0; i < 20; i++) {
                assertThat(bare.store.renew(List.of(claim)).join())
                        .singleElement()
                        .isInstanceOf(Outcome.Kept.class);
            }

            eventually().until(() -> operator.metric(commits) >= before + 20);
            assertThat(operator.put("mark", "2")).isEqualTo(revision + 1);
        }
    }

    @Test
    void aStaleAnswerIsNeverTakenForARecordOrTheRoll() {
        AtomicBoolean stale = new AtomicBoolean();
        AtomicReference<Object> earlier = new AtomicReference<>();
        Replies deposedLeader = new Replies("Range") {
            @Override
            <A> ClientCall.Listener<A> before(ClientCall.Listener<A> caller, ClientCall<?, A> call) {
                return new SimpleForwardingClientCallListener<>(caller) {
                    @Override
                    @SuppressWarnings("unchecked")
                    public void onMessage(A answer) {
                        caller.onMessage((A) earlier.updateAndGet(kept -> stale.get() ? kept : answer));
                    }
                };
            }
        };
        Name key = Name.of("record");
        try (Client own = Intercepted.client(server, deposedLeader);
                BareStore reader = new BareStore(own, "stale");
                BareStore writer = new BareStore(server.address(), "stale")) {
            assertThat(reader.store.read(key).join()).isNull();
            assertThat(writer.store.compareAndSet(key, null, "new", null).join())
                    .isTrue();

            stale.set(true);
            assertThatThrownBy(reader.store.read(key)::join)
                    .hasCauseInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("stale data");
            assertThatThrownBy(reader.store.claims(Name.reserved("clients"))::join)
                    .hasMessageContaining("stale data");
            stale.set(false);
            assertThat(reader.store.read(key).join().value()).isEqualTo("new");
        }
    }

    @Test
    void aSessionKeyDeletedByHandCostsNoHold() {
        try (LockClient client = LockClient.connect(server.url() + "?lease=4s&namespace=keyless");
                Hold kept = take(client, "kept")) {
            List<KeyValue> sessions = admin.keys("holdfast/keyless/sessions/");
            assertThat(sessions).hasSize(1);
            admin.client.getKVClient().delete(sessions.get(0).getKey()).join();

            take(client, "next").close();
            staysValid(kept, Duration.ofSeconds(5));
        }
    }

    @Test
    void holdsMoveToANewLeaseAfterARestartAndKeepTheirPlace() {
        try (EtcdServer own =
                        EtcdServer.start(EtcdServer.process("--heartbeat-interval=20", "--election-timeout=200"));
                LockClient client = LockClient.connect(own.url());
                Hold hold = take(client, "restart")) {
            KeyValue before;
            try (Admin operator = new Admin(own.leader())) {
                before = operator.keys(LOCKS + "restart/").get(0);
            }
            own.leader().kill();
            own.leader().start();

            try (Admin operator = new Admin(own.leader())) {
                eventually()
                        .until(() -> operator.keys(LOCKS + "restart/").get(0).getLease() != before.getLease());
                operator.client.getLeaseClient().revoke(before.getLease()).join();
                assertThat(operator.keys(LOCKS + "restart/"))
                        .singleElement()
                        .returns(before.getCreateRevision(), KeyValue::getCreateRevision)
                        .returns(before.getValue(), KeyValue::getValue);
            }
            assertThat(hold.isValid()).isTrue();
        }
    }

    @Test
    void aFullQuotaStopsNewLocksButNotRenewalsOrReleases() throws Exception {
        try (EtcdServer small = EtcdServer.start("--quota-backend-bytes=1000000");
                Admin operator = new Admin(small.leader());
                BareStore doctor = new BareStore(small.address(), "doctor");
                LockClient client = connect(small.address());
                Hold kept = take(client, "kept")) {
            Hold released = take(client, "released");
            assertThatThrownBy(() -> IntStream.range(0, 1000).forEach(i -> operator.put("filler", "x".repeat(100_000))))
                    .isInstanceOf(CompletionException.class)
                    .hasMessageContaining("space exceeded");

            assertThatThrownBy(() -> client.lock("new").tryAcquire())
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("alarm disarm");
            released.close();
            assertThat(operator.keys(LOCKS + "released/")).isEmpty();
            staysValid(kept, Duration.ofSeconds(4));
            assertThat(doctor.store.diagnose().join())
                    .anyMatch(finding -> finding.level() == Finding.Level.ERROR
                            && finding.message().contains("NOSPACE"));

            long revision = operator.client
                    .getKVClient()
                    .delete(bytes("filler"))
                    .join()
                    .getHeader()
                    .getRevision();
            assertThat(operator.etcdctl("compact", "--physical", "" + revision).waitFor())
                    .isZero();
            assertThat(operator.etcdctl("defrag").waitFor()).isZero();
            assertThat(operator.etcdctl("alarm", "disarm").waitFor()).isZero();
            take(client, "new").close();
        }
    }
}
