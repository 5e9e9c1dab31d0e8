package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Time.ENDLESS;
import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertFree;
import static dev.holdfast.tck.Trial.assertNoOverlap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.Trial.Remote;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A claim that nobody wants is removed. */
final class OrphanChecks {
    private OrphanChecks() {}

    @Check(rule = Rule.NO_ORPHANS)
    static void abandonedWaitsLeaveNoClaim(Trial t) throws Exception {
        Hold hold = t.take(t.a().lock(t.name));
        DistributedLock lock = t.b().lock(t.name);
        assertBusy(lock);
        t.awaitWaiters(t.name, 0);
        assertThatThrownBy(() -> lock.acquire(BRIEF)).isInstanceOf(LockException.class);
        t.awaitWaiters(t.name, 0);
        t.queue(lock, t.name, 1).cancel(false);
        t.awaitWaiters(t.name, 0);
        Time.Task<Hold> blocked = Time.spawn(() -> lock.acquire(ENDLESS));
        t.awaitWaiters(t.name, 1);
        blocked.thread.interrupt();
        t.awaitWaiters(t.name, 0);
        hold.close();
        assertFree(t.c().lock(t.name));
    }

    @Check(rule = Rule.NO_ORPHANS)
    static void repeatedRequestCountsOnce(Trial t) throws Exception {
        BareClient bare = t.bare(1);
        Claim claim = bare.claim(t.name);
        long token = bare.acquire(claim).token();
        assertThat(bare.send(Action.CHECK, claim))
                .isInstanceOfSatisfying(
                        Outcome.Granted.class,
                        again -> assertThat(again.token()).isEqualTo(token));
        bare.send(new Request(Action.RELEASE, claim, token));
        assertThat(bare.claims(t.name)).as("the claims after one release").isEmpty();
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.LOAD)
    static void waitsAbandonedAtRandomMomentsLeaveNoClaim(Trial t) throws Exception {
        List<Time.Task<Integer>> threads = IntStream.range(0, 4)
                .mapToObj(seed -> Time.spawn(() -> abandonWaits(t, seed % 2 == 0 ? t.a() : t.b(), new Random(seed))))
                .toList();
        Random random = new Random(1);
        while (!threads.stream().allMatch(CompletableFuture::isDone)) {
            threads.get(random.nextInt(threads.size())).thread.interrupt();
            Thread.sleep(1);
        }
        Time.getAll(threads);
        assertThat(threads.stream().mapToInt(CompletableFuture::join).sum())
                .as("waits abandoned")
                .isPositive();
        Time.await("the store shows no claim", () -> t.c().list(t.name).isEmpty());
    }

    private static int abandonWaits(Trial t, LockClient client, Random random) {
        int abandoned = 0;
        for (int i = 0; i < 500; i++) {
            DistributedLock lock = client.lock(t.name + random.nextInt(4));
            long nanos = random.nextLong(1, 3_000_000);
            try {
                if (random.nextBoolean()) {
                    lock.acquire(Duration.ofNanos(nanos)).close();
                } else {
                    CompletableFuture<Hold> future = lock.acquireAsync(ENDLESS);
                    LockSupport.parkNanos(nanos);
                    if (future.cancel(false)) {
                        abandoned++;
                    } else {
                        future.join().close();
                    }
                }
            } catch (InterruptedException | LockTimeoutException | LockUnavailableException e) {
                abandoned++;
            }
        }
        return abandoned;
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.WAITING)
    static void grantWhoseReplyWasLostIsRemoved(Trial t) throws Exception {
        leavesNoClaim(t, Fault.DROP_REPLIES);
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.WAITING)
    static void claimThatArrivesAfterItsWithdrawalIsRemoved(Trial t) throws Exception {
        leavesNoClaim(t, Fault.CUT_REQUESTS);
    }

    /** One caller gives up during a short fault, and another stays. */
    private static void leavesNoClaim(Trial t, Fault fault) throws Exception {
        Remote remote = t.remote();
        LockClient client = remote.client();
        t.take(client.lock(t.name)).close();
        remote.network().impose(fault);
        CompletableFuture<Hold> gaveUp = client.lock(t.name).acquireAsync(BRIEF);
        CompletableFuture<Hold> stayed = t.queue(client.lock(t.name + "stayed"));
        assertThatThrownBy(() -> Time.get(gaveUp)).isInstanceOf(LockUnavailableException.class);
        remote.network().heal();
        Time.get(Time.get(stayed).closeAsync().exceptionally(lostToTheFault -> null));
        Time.await("the store shows no claim", () -> t.c().list(t.name).isEmpty());
        t.take(t.b().lock(t.name)).close();
        t.take(client.lock(t.name));
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.WAITING)
    static void failedReleaseIsRetried(Trial t) throws Exception {
        Remote remote = t.remote();
        Hold hold = t.take(remote.client().lock(t.name));
        remote.network().impose(Fault.REFUSE);
        CompletableFuture<Void> closed = hold.closeAsync();
        Thread.sleep(BRIEF.toMillis());
        remote.network().heal();
        Time.get(closed);
        t.awaitNoClaims(t.name);
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.CRASH)
    static void crashedHolderIsGoneWithinALease(Trial t) throws Exception {
        t.victim().ask("lock", t.name);
        CompletableFuture<Hold> rival = t.queue(t.a().lock(t.name), t.name, 1);
        long killed = t.killVictim();
        Time.get(rival);
        Time.assertWithin(t.expiry(), killed, "the takeover");
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.WAITING)
    static void holdOfADeadThreadIsFreed(Trial t) throws Exception {
        Hold hold = Time.get(Time.spawn(() -> t.a().lock(t.name).acquire(PATIENCE)));
        assertNoOverlap(Trial.overlap(hold, t.queue(t.b().lock(t.name))));
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.WAITING)
    static void closingAClientFailsItsWaitersAndFreesItsHolds(Trial t) throws Exception {
        LockClient client = t.own(t.subject.connect(t.namespace()));
        t.take(t.a().lock(t.name));
        CompletableFuture<Hold> waiter = t.queue(client.lock(t.name), t.name, 1);
        Hold left = t.take(client.lock(t.name + "left"));
        CompletableFuture<Boolean> overlap = Trial.overlap(left, t.queue(t.b().lock(t.name + "left")));
        client.close();
        assertThatThrownBy(() -> Time.get(waiter)).isInstanceOf(IllegalStateException.class);
        assertThat(left.isValid()).isFalse();
        assertNoOverlap(overlap);
        t.awaitWaiters(t.name, 0);
    }
}
