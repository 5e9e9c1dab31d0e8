package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Time.ENDLESS;
import static dev.holdfast.tck.Trial.assertStillWaits;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Check.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/** A fair lock grants in arrival order. */
final class FairChecks {
    private FairChecks() {}

    @Check(rule = Rule.FAIR, stage = Stage.WAITING)
    static void waitersKeepTheirPlacesForLongerThanALease(Trial t) throws Exception {
        Hold hold = t.take(t.a().fairLock(t.name));
        Queue<Integer> order = new ConcurrentLinkedQueue<>();
        List<CompletableFuture<Boolean>> waiters = new ArrayList<>();
        for (int client : new int[] {1, 0, 0, 2, 1, 1, 0, 2}) {
            DistributedLock lock = t.clients().get(client).fairLock(t.name);
            int place = waiters.size();
            waiters.add(
                    place % 2 == 0
                            ? Time.spawn(() -> lock.call(ENDLESS, granted -> order.add(place)))
                            : lock.callAsync(ENDLESS, granted -> CompletableFuture.completedFuture(order.add(place))));
            t.awaitWaiters(t.name, waiters.size());
        }
        Time.throughout(t.expiry().plus(BRIEF), "they wait", order::isEmpty);
        hold.close();
        Time.getAll(waiters);
        assertThat(order).containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
    }

    @Check(rule = Rule.FAIR)
    static void waiterThatGivesUpLetsTheNextMoveUp(Trial t) throws Exception {
        Hold hold = t.take(t.a().lock(t.name));
        CompletableFuture<Hold> quitter = t.queue(t.b().fairLock(t.name), t.name, 1);
        CompletableFuture<Hold> next = t.queue(t.c().fairLock(t.name), t.name, 2);
        quitter.cancel(false);
        t.awaitWaiters(t.name, 1);
        assertStillWaits(next);
        hold.close();
        assertThat(Time.get(next).token()).isGreaterThan(hold.token());
    }

    @Check(rule = Rule.FAIR, stage = Stage.CRASH)
    static void deadWaitersDelayTheNextByOneLeaseInAll(Trial t) throws Exception {
        Hold hold = t.take(t.a().fairLock(t.name));
        List<CompletableFuture<String>> doomed =
                Stream.generate(() -> t.victim().send("fair", t.name)).limit(4).toList();
        t.awaitWaiters(t.name, doomed.size());
        CompletableFuture<Hold> next = t.queue(t.b().fairLock(t.name), t.name, doomed.size() + 1);
        long killed = t.killVictim();
        hold.close();
        Time.get(next);
        Time.assertWithin(t.expiry(), killed, "the live waiter was granted");
    }

    @Check(rule = Rule.FAIR, stage = Stage.LOAD)
    static void releaseWakesOnlyTheNextWaiter(Trial t) throws Exception {
        wakesOne(t, 50);
    }

    @Check(rule = Rule.FAIR, stage = Stage.FULL_SIZE)
    static void releaseWakesOnlyTheNextOfAThousandWaiters(Trial t) throws Exception {
        wakesOne(t, 1000);
    }

    private static void wakesOne(Trial t, int count) throws Exception {
        Tap tap = new Tap(t.subject.backend);
        LockClient client = t.own(t.subject.connect(t.subject.builder(t.namespace(), tap)));
        Hold hold = t.take(t.a().fairLock(t.name));
        List<CompletableFuture<Hold>> waiters = new ArrayList<>();
        while (waiters.size() < count) {
            waiters.add(client.fairLock(t.name).acquireAsync(ENDLESS));
            if (waiters.size() % 50 == 0) {
                t.awaitWaiters(t.name, waiters.size());
            }
        }
        tap.notices.set(0);
        hold.close();
        Hold next = Time.get(waiters.get(0));
        assertStillWaits(waiters.get(1));
        assertThat(tap.notices).as("notices to %d waiters", count).hasValueLessThan(10);
        waiters.forEach(waiter -> waiter.cancel(false));
        next.close();
        t.awaitNoClaims(t.name);
    }
}
