package dev.holdfast.etcd;

import static dev.holdfast.etcd.Waits.eventually;
import static dev.holdfast.spi.Mode.EXCLUSIVE;
import static dev.holdfast.spi.Mode.SHARED;
import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.EtcdServer;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.api.WatchResponse;
import io.grpc.ClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A waiter whose watch loses or repeats events, or is cancelled by the server. */
@Timeout(120)
class EtcdWatchTest {
    private static EtcdServer server;
    private static int namespaces;

    private final Events events = new Events();
    private final Client client = Intercepted.client(server, events);
    private final BareStore waiter = new BareStore(client, "watch" + ++namespaces);
    private final BareStore rival = new BareStore(server.address(), "watch" + namespaces);

    @BeforeAll
    static void start() {
        server = EtcdServer.start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @AfterEach
    void close() {
        waiter.close();
        rival.close();
        client.close();
    }

    @Test
    void aKeyWhoseDeleteWasLostDoesNotKeepItsPlace() throws Exception {
        Claim first = holdByWatch(EXCLUSIVE);
        Claim holder = heard(rival, EXCLUSIVE);
        events.next(response -> List.of(), () -> waiter.apply(RELEASE, first));

        assertWaitsFor(holder, heard(waiter, EXCLUSIVE));
    }

    @Test
    void aRivalWhosePutWasLostIsStillWaitedFor() throws Exception {
        Claim first = holdByWatch(EXCLUSIVE);
        Claim unheard = rival.claim("name", EXCLUSIVE);
        events.next(response -> List.of(), () -> rival.apply(ENQUEUE, unheard));
        Claim second = heard(waiter, EXCLUSIVE);
        events.next(List::of, () -> waiter.apply(RELEASE, first));

        assertWaitsFor(unheard, second);
    }

    @Test
    void aWriterWhosePutWasLostIsNotTakenForAReaderWhoseDeleteWas() throws Exception {
        Claim first = holdByWatch(SHARED);
        Claim reader = heard(waiter, SHARED);
        Claim writer = rival.claim("name", EXCLUSIVE);
        events.next(response -> List.of(), () -> rival.apply(ENQUEUE, writer));
        events.next(response -> List.of(), () -> rival.apply(RELEASE, reader));
        events.next(List::of, () -> waiter.apply(RELEASE, first));

        assertWaitsFor(writer, heard(waiter, SHARED));
    }

    @Test
    void aRepeatedDeleteDoesNotRemoveTheKeysNextClaim() throws Exception {
        Claim first = holdByWatch(EXCLUSIVE);
        Claim left = heard(rival, EXCLUSIVE);
        WatchResponse delete = events.next(List::of, () -> rival.apply(RELEASE, left));
        Claim holder = heard(rival, EXCLUSIVE);
        Claim second = heard(waiter, EXCLUSIVE);
        events.next(response -> List.of(response, delete), () -> waiter.apply(RELEASE, first));

        assertWaitsFor(holder, second);
    }

    @Test
    void aWatchThatTheServerCancelsLeavesNoStream() throws Exception {
        Claim first = holdByWatch(EXCLUSIVE);
        WatchResponse compacted = WatchResponse.newBuilder()
                .setCanceled(true)
                .setCompactRevision(1)
                .build();
        try (Admin admin = new Admin(server.leader())) {
            String streams = "etcd_debugging_mvcc_watch_stream_total";
            eventually().until(() -> admin.metric(streams) == 1);
            events.next(response -> List.of(compacted), () -> waiter.apply(RELEASE, first));
            eventually().until(() -> admin.metric(streams) == 0);
        }
    }

    /** Leaves the waiter with the only claim, and with a copy that has heard every event. */
    private Claim holdByWatch(Mode mode) throws InterruptedException {
        Claim holder = rival.claim("name", EXCLUSIVE);
        Claim claim = waiter.claim("name", mode);
        rival.apply(ENQUEUE, holder);
        waiter.apply(ENQUEUE, claim);
        events.created.join();
        events.next(List::of, () -> rival.apply(RELEASE, holder));
        assertThat(waiter.notices.take()).isEqualTo("granted " + claim.id());
        return claim;
    }

    private Claim heard(BareStore store, Mode mode) {
        Claim claim = store.claim("name", mode);
        events.next(List::of, () -> store.apply(ENQUEUE, claim));
        return claim;
    }

    private void assertWaitsFor(Claim holder, Claim claim) {
        assertThat(waiter.apply(CHECK, claim)).isInstanceOf(Outcome.Kept.class);
        assertThat(waiter.notices).doesNotContain("granted " + claim.id());

        rival.apply(RELEASE, holder);
        eventually().until(() -> waiter.notices.contains("granted " + claim.id()));
    }

    private static final class Events extends Replies {
        final CompletableFuture<Boolean> created = new CompletableFuture<>();
        private final BlockingQueue<Change> changes = new LinkedBlockingQueue<>();

        private record Change(
                Function<WatchResponse, List<WatchResponse>> into, CompletableFuture<WatchResponse> done) {}

        Events() {
            super("Watch");
        }

        /** Makes a write, and returns the server's response about it once the store has had others in its place. */
        WatchResponse next(Function<WatchResponse, List<WatchResponse>> into, Runnable write) {
            Change change = new Change(into, new CompletableFuture<>());
            changes.add(change);
            write.run();
            return change.done().join();
        }

        @Override
        <A> ClientCall.Listener<A> before(ClientCall.Listener<A> caller, ClientCall<?, A> call) {
            return new SimpleForwardingClientCallListener<>(caller) {
                @Override
                @SuppressWarnings("unchecked")
                public void onMessage(A message) {
                    WatchResponse response = (WatchResponse) message;
                    Change change = response.getEventsCount() == 0 ? null : changes.poll();
                    if (change == null) {
                        caller.onMessage(message);
                        created.complete(true);
                        return;
                    }
                    change.into().apply(response).forEach(instead -> caller.onMessage((A) instead));
                    call.request(1);
                    change.done().complete(response);
                }
            };
        }
    }
}
