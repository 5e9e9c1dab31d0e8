package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** What one check works with. Whatever it hands out is closed when the check ends. */
final class Trial implements AutoCloseable {
    final Subject subject;

    /** A lock name of this check's own, and a prefix for more. */
    final String name = Subject.unique() + ":";

    private final Shared shared;
    private final Case check;
    private final Cleanup cleanup = new Cleanup();
    private boolean refusal;

    Trial(Subject subject, Shared shared, Case check) {
        this.subject = subject;
        this.shared = shared;
        this.check = check;
    }

    /** One of three healthy clients, which other checks use too. */
    LockClient a() {
        return shared.client(0);
    }

    LockClient b() {
        return shared.client(1);
    }

    LockClient c() {
        return shared.client(2);
    }

    List<LockClient> clients() {
        return List.of(a(), b(), c());
    }

    /** One of two clients that speak the SPI, which other checks use too. */
    BareClient bare(int index) {
        return shared.bare(index);
    }

    String namespace() {
        return shared.namespace;
    }

    /** A client of this check's own, on a network that can be made to fail. */
    Remote remote() {
        return remote(namespace());
    }

    Remote remote(String namespace) {
        // The rivals connect first, so that no check has to wait for one in the middle of a fault.
        if (namespace.equals(namespace())) {
            clients();
        }
        return remote(subject.route(namespace));
    }

    Remote remote(Subject.Route route) {
        Network network = own(route.network());
        LockClient client = own(subject.connect(route.builder()));
        cleanup.add(network::heal);
        return new Remote(client, network, route.tap());
    }

    <T extends AutoCloseable> T own(T resource) {
        return cleanup.add(resource);
    }

    Peer peer(Peer.Role role) {
        return shared.peer(role);
    }

    Peer victim() {
        return peer(Peer.Role.VICTIM);
    }

    Peer sleeper() {
        return peer(Peer.Role.SLEEPER);
    }

    /** Returns the time, once the victim is dead. */
    long killVictim() throws InterruptedException, TimeoutException {
        shared.crash.awaitAdvanceInterruptibly(shared.crash.arrive(), 2, TimeUnit.MINUTES);
        return System.nanoTime();
    }

    /** Pauses the sleeper when called first, and resumes it when called again. */
    void toggleSleeper() throws InterruptedException, TimeoutException {
        shared.pause.awaitAdvanceInterruptibly(shared.pause.arrive(), 2, TimeUnit.MINUTES);
    }

    /** The lease that the store granted. */
    Duration lease() {
        return a().status().get(0).lease();
    }

    /** A multiple of the kit's lease, or as much of it as the store's grace allows. */
    Duration longerLease(int factor) {
        Duration wanted = subject.kit.lease().multipliedBy(factor);
        Duration grace = bare(0).store.assumptions().grace();
        return grace.isZero() || wanted.compareTo(grace) <= 0 ? wanted : grace;
    }

    /** How long a dead client's claim may last. */
    Duration expiry() {
        return lease().plus(subject.kit.expiryStep());
    }

    /** A hold that belongs to no thread. */
    Hold take(DistributedLock lock) throws Exception {
        return Time.get(queue(lock));
    }

    CompletableFuture<Hold> queue(DistributedLock lock) {
        CompletableFuture<Hold> future = lock.acquireAsync(Time.ENDLESS);
        cleanup.add(() -> {
            if (!future.cancel(false) && !future.isCompletedExceptionally()) {
                Time.get(future.join().closeAsync().exceptionally(lost -> null));
            }
        });
        return future;
    }

    /** As {@link #queue}, returning when the store shows the claim as the last of {@code waiters}. */
    CompletableFuture<Hold> queue(DistributedLock lock, String lockName, int waiters) throws Exception {
        CompletableFuture<Hold> future = queue(lock);
        awaitWaiters(lockName, waiters);
        return future;
    }

    void awaitWaiters(String lockName, int count) throws Exception {
        Time.await(
                "the store shows " + count + " waiting",
                () -> inspect(lockName).waiters().size() == count);
    }

    void awaitNoClaims(String lockName) throws Exception {
        Time.await("the store shows no claim", () -> c().inspect(lockName).isEmpty());
    }

    LockInfo inspect(String lockName) {
        return c().inspect(lockName).orElse(new LockInfo(lockName, List.of(), List.of()));
    }

    static boolean isFree(DistributedLock lock) throws Exception {
        var hold = Time.get(lock.tryAcquireAsync(Duration.ZERO));
        hold.ifPresent(Hold::close);
        return hold.isPresent();
    }

    static void assertBusy(DistributedLock lock) throws Exception {
        assertThat(isFree(lock)).as("a rival was granted a held lock").isFalse();
    }

    static void assertFree(DistributedLock lock) throws Exception {
        assertThat(isFree(lock)).as("a free lock was granted at the first try").isTrue();
    }

    static void assertStillWaits(CompletableFuture<?> waiter) throws Exception {
        Time.throughout(Time.BRIEF, "the waiter still waits", () -> !waiter.isDone());
    }

    /** Whether {@code hold} was still valid at the moment when {@code rival} was granted. */
    static CompletableFuture<Boolean> overlap(Hold hold, CompletableFuture<Hold> rival) {
        return rival.thenApply(granted -> hold.isValid());
    }

    static void assertNoOverlap(CompletableFuture<Boolean> overlap) throws Exception {
        assertThat(Time.get(overlap))
                .as("the old hold was valid when its rival was granted")
                .isFalse();
    }

    void noteRefusal() {
        refusal = true;
    }

    boolean sawRefusal() {
        return refusal;
    }

    @Override
    public void close() {
        if (check.stage() == Check.Stage.CRASH) {
            shared.crash.arriveAndDeregister();
        } else if (check.stage() == Check.Stage.PAUSE) {
            shared.pause.arriveAndDeregister();
        }
        cleanup.close();
    }

    record Remote(LockClient client, Network network, Tap tap) {}
}
