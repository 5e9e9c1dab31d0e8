package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertFree;
import static dev.holdfast.tck.Trial.assertStillWaits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.Trial.Remote;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Busy, unavailable and lost are told apart, on time. */
final class OutcomeChecks {
    private OutcomeChecks() {}

    @Check(rule = Rule.THREE_OUTCOMES, stage = Stage.WAITING)
    static void waitBehindARivalEndsOnTimeAsBusy(Trial t) throws Exception {
        t.take(t.a().lock(t.name));
        DistributedLock lock = t.b().lock(t.name);
        CompletableFuture<Hold> async = t.c().lock(t.name).acquireAsync(t.lease());
        long start = System.nanoTime();
        assertThatThrownBy(() -> lock.acquire(t.lease())).isInstanceOf(LockTimeoutException.class);
        assertThat(Time.since(start)).isGreaterThanOrEqualTo(t.lease());
        Time.assertWithin(t.lease(), start, "the wait ended");
        assertThatThrownBy(() -> Time.get(async)).isInstanceOf(LockTimeoutException.class);
        assertThatThrownBy(() -> lock.acquire(Duration.ZERO)).isInstanceOf(LockTimeoutException.class);
    }

    @Check(rule = Rule.THREE_OUTCOMES, stage = Stage.WAITING)
    static void silentStoreIsUnavailableOnTimeAndALongWaitRidesItOut(Trial t) throws Exception {
        outage(t, Fault.CUT);
    }

    @Check(rule = Rule.THREE_OUTCOMES, stage = Stage.WAITING)
    static void refusingStoreIsUnavailableOnTimeAndALongWaitRidesItOut(Trial t) throws Exception {
        outage(t, Fault.REFUSE);
    }

    private static void outage(Trial t, Fault fault) throws Exception {
        Remote remote = t.remote();
        LockClient client = remote.client();
        remote.network().impose(fault);
        long start = System.nanoTime();
        CompletableFuture<Hold> patient = t.queue(client.lock(t.name + "patient"));
        List<CompletableFuture<?>> single = List.of(
                Time.spawn(client.lock(t.name + "try")::tryAcquire),
                Time.spawn(() -> client.inspect(t.name)),
                client.runOnce(t.name + "job", Duration.ZERO).runAsync(CompletableFuture::completedFuture));
        assertThatThrownBy(() -> client.lock(t.name).tryAcquire(BRIEF)).isInstanceOf(LockUnavailableException.class);
        Time.assertWithin(BRIEF, start, "the timed wait ended");
        for (CompletableFuture<?> attempt : single) {
            assertThatThrownBy(() -> Time.get(attempt)).isInstanceOf(LockUnavailableException.class);
        }
        Time.assertWithin(Subject.TIMEOUT, start, "the single attempts ended");
        assertStillWaits(patient);
        remote.network().heal();
        assertThat(Time.get(patient).token()).isPositive();
    }

    @Check(rule = Rule.THREE_OUTCOMES, stage = Stage.WAITING)
    static void slowNetworkStillLocks(Trial t) throws Exception {
        Remote remote = t.remote();
        remote.network().delay(t.lease().dividedBy(200));
        Hold hold = t.take(remote.client().lock(t.name));
        Time.throughout(t.lease(), "the hold is valid", hold::isValid);
        assertBusy(t.a().lock(t.name));
        hold.close();
        assertFree(t.b().lock(t.name));
    }
}
