package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Time.ENDLESS;
import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertStillWaits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.Trial.Remote;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.stream.IntStream;

/** No two conflicting holds are valid at the same moment. */
final class ExclusionChecks {
    private ExclusionChecks() {}

    @Check(rule = Rule.EXCLUSION)
    static void heldLockIsBusyForOtherClientsAndThreads(Trial t) throws Exception {
        DistributedLock lock = t.a().lock(t.name);
        try (Hold hold = lock.acquire(PATIENCE)) {
            assertThat(t.b().lock(t.name).tryAcquire())
                    .as("another client's try")
                    .isEmpty();
            assertThat(t.b().lock(t.name).tryAcquire(BRIEF))
                    .as("another client's wait")
                    .isEmpty();
            assertThat(Time.get(Time.spawn(() -> lock.tryAcquire())))
                    .as("another thread's try")
                    .isEmpty();
            assertThat(hold.isValid()).isTrue();
        }
    }

    @Check(rule = Rule.EXCLUSION)
    static void asynchronousHoldsOfOneThreadExcludeEachOther(Trial t) throws Exception {
        Hold first = t.take(t.a().lock(t.name));
        CompletableFuture<Hold> second = t.queue(t.a().lock(t.name));
        assertStillWaits(second);
        assertThat(t.a().lock(t.name).tryAcquire()).isEmpty();
        Time.get(Time.spawn(() -> Time.get(first.closeAsync())));
        assertThat(Time.get(second).token()).isGreaterThan(first.token());
    }

    @Check(rule = Rule.EXCLUSION)
    static void interruptNeverEndsAWaitAsIfGranted(Trial t) throws Exception {
        Hold hold = t.take(t.a().lock(t.name));
        Time.Task<Hold> interruptible = Time.spawn(() -> t.b().lock(t.name).acquire(ENDLESS));
        Lock view = t.c().lock(t.name).asLock();
        Time.Task<Boolean> uninterruptible = Time.spawn(() -> {
            view.lock();
            try {
                return Thread.interrupted();
            } finally {
                view.unlock();
            }
        });
        t.awaitWaiters(t.name, 2);
        interruptible.thread.interrupt();
        uninterruptible.thread.interrupt();
        assertThatThrownBy(() -> Time.get(interruptible)).isInstanceOf(InterruptedException.class);
        assertStillWaits(uninterruptible);
        hold.close();
        assertThat(Time.get(uninterruptible)).as("the interrupt flag was kept").isTrue();
    }

    @Check(rule = Rule.EXCLUSION, stage = Stage.LOAD)
    static void contendingClientsNeverOverlap(Trial t) throws Exception {
        new Guarded(1).contend(t.clients(), client -> client.lock(t.name), 3, 15);
    }

    @Check(rule = Rule.EXCLUSION, stage = Stage.LOAD)
    static void clientsRacingForNewNamesHaveOneWinnerEach(Trial t) throws Exception {
        List<LockClient> clients = t.clients();
        List<List<CompletableFuture<Optional<Hold>>>> races = IntStream.range(0, 60)
                .mapToObj(i -> clients.stream()
                        .map(client -> client.lock(t.name + i).tryAcquireAsync(Duration.ZERO))
                        .toList())
                .toList();
        int won = 0;
        for (List<CompletableFuture<Optional<Hold>>> race : races) {
            Time.getAll(race);
            List<Hold> winners =
                    race.stream().flatMap(attempt -> attempt.join().stream()).toList();
            assertThat(winners).as("the winners of one race").hasSizeLessThan(2);
            winners.forEach(Hold::close);
            won += winners.size();
        }
        assertThat(won).as("races won").isPositive();
    }

    @Check(rule = Rule.EXCLUSION, stage = Stage.LOAD)
    static void separateProcessesLoseNoUpdate(Trial t) throws Exception {
        Crowd crowd = t.own(new Crowd(t));
        Path counter = Files.writeString(crowd.directory.resolve("counter"), "0");
        Time.getAll(crowd.send("count", t.name, counter, 10));
        assertThat(counter).hasContent(Integer.toString(Crowd.SIZE * 2 * 10));
    }

    @Check(rule = Rule.EXCLUSION, stage = Stage.WAITING)
    static void holdIsRenewedForLongerThanItsLease(Trial t) throws Exception {
        Hold hold = t.take(t.a().lock(t.name));
        CompletableFuture<Hold> rival = t.queue(t.b().lock(t.name));
        Time.throughout(t.expiry().multipliedBy(2), "the rival waits", () -> !rival.isDone());
        hold.close();
        assertThat(Time.get(rival).token()).isGreaterThan(hold.token());
    }

    @Check(rule = Rule.EXCLUSION, stage = Stage.WAITING)
    static void waiterWhoseClaimWasDeletedGetsNoDeadGrant(Trial t) throws Exception {
        Hold first = t.take(t.a().lock(t.name));
        CompletableFuture<Hold> revoked = t.queue(t.b().lock(t.name), t.name, 1);
        t.bare(0).delete(t.name, false);
        CompletableFuture<Hold> other = t.queue(t.c().lock(t.name));
        first.close();
        Time.await("a waiter is granted", () -> revoked.isDone() || other.isDone());
        boolean revokedFirst = revoked.isDone();
        Hold second = Time.get(revokedFirst ? revoked : other);
        CompletableFuture<Hold> last = revokedFirst ? other : revoked;
        assertStillWaits(last);
        assertBusy(t.a().lock(t.name));
        second.close();
        assertThat(Time.get(last).token()).isGreaterThan(second.token());
    }

    @Check(rule = Rule.EXCLUSION, stage = Stage.WAITING)
    static void waiterWhoseLeaseRanOutQueuesAgain(Trial t) throws Exception {
        Remote remote = t.remote();
        Hold first = t.take(t.a().lock(t.name));
        CompletableFuture<Hold> expired = t.queue(remote.client().lock(t.name), t.name, 1);
        remote.network().impose(Fault.CUT);
        first.close();
        Hold second = t.take(t.b().lock(t.name));
        remote.network().heal();
        Time.await(
                "it waits again",
                () -> expired.isDone() || !t.inspect(t.name).waiters().isEmpty());
        assertStillWaits(expired);
        second.close();
        assertThat(Time.get(expired).token()).isGreaterThan(second.token());
    }
}
