package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertNoOverlap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.Trial.Remote;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;

/** A holder turns invalid before a rival can be granted. */
final class LossChecks {
    private LossChecks() {}

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void holderThatIsCutOffLosesFirst(Trial t) throws Exception {
        losesFirst(t, Fault.CUT);
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void holderThatHearsNoRepliesLosesFirst(Trial t) throws Exception {
        losesFirst(t, Fault.CUT_REPLIES);
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void holderWhoseConnectionsAreResetLosesFirst(Trial t) throws Exception {
        losesFirst(t, Fault.REFUSE);
    }

    private static void losesFirst(Trial t, Fault fault) throws Exception {
        Remote remote = t.remote();
        Hold hold = t.take(remote.client().lock(t.name));
        CompletableFuture<Boolean> told = lossOf(hold);
        CompletableFuture<Hold> rival = t.queue(t.b().lock(t.name), t.name, 1);
        CompletableFuture<Boolean> overlap = Trial.overlap(hold, rival);
        long start = System.nanoTime();
        remote.network().impose(fault);
        assertThat(Time.get(told)).as("valid during the loss callback").isFalse();
        Time.assertWithin(t.lease(), start, "the loss callback");
        assertNoOverlap(overlap);
        remote.network().heal();
        t.take(remote.client().lock(t.name + "after"));
        assertThat(hold.isValid()).as("valid again after reconnecting").isFalse();
        assertThatThrownBy(hold::ensureValid).isInstanceOf(LockLostException.class);
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        assertThat(Time.get(rival).token()).isGreaterThan(hold.token());
        Time.get(rival).close();
    }

    /** A hold is lost when it must be, and not sooner. The lease and the timeout relate as their defaults do. */
    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void holdSurvivesAResetAndOneUnansweredDial(Trial t) throws Exception {
        Duration lease = t.longerLease(4);
        Subject.Route route = t.subject.route("tck-" + Subject.unique());
        route.builder().lease(lease).set("holdfast.timeout", lease.toMillis() * 3 / 10 + "ms");
        Remote remote = t.remote(route);
        Hold hold = t.take(remote.client().lock(t.name));
        remote.network().resetAndIgnoreOneDial();
        Time.throughout(lease, "the hold is valid", hold::isValid);
        hold.close();
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.PAUSE)
    static void pausedHolderWakesInvalidWithAStaleToken(Trial t) throws Exception {
        long stale = t.sleeper().number("lock", t.name);
        CompletableFuture<Hold> rival = t.queue(t.a().lock(t.name));
        t.toggleSleeper();
        Hold successor = Time.get(rival);
        CompletableFuture<String> validOnWaking = t.sleeper().send("valid", t.name);
        t.toggleSleeper();
        assertThat(Time.get(validOnWaking)).as("valid on waking").isEqualTo("false");
        assertThat(successor.token()).isGreaterThan(stale);
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void claimDeletedFromOutsideIsSignalledAndNotRevived(Trial t) throws Exception {
        Hold hold = t.take(t.a().lock(t.name));
        CompletableFuture<Boolean> told = lossOf(hold);
        t.bare(0).delete(t.name, true);
        long start = System.nanoTime();
        Time.get(told);
        Time.assertWithin(t.lease(), start, "the loss callback");
        t.awaitNoClaims(t.name);
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void storeCountsALeaseFromBeforeItsReply(Trial t) throws Exception {
        BareClient bare = t.bare(0);
        Claim claim = bare.claim(t.name);
        long promised = bare.acquire(claim).expiresAt() - System.nanoTime();
        bare.send(Action.RELEASE, claim);
        assertThat(Duration.ofNanos(promised))
                .as("what is left of a new lease")
                .isLessThanOrEqualTo(bare.store.lease());
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void fixedLeaseEndsTheHoldBeforeTheRivalStarts(Trial t) throws Exception {
        long start = System.nanoTime();
        Hold hold = t.take(t.a().lock(t.name).maxHold(t.lease()));
        CompletableFuture<Boolean> told = lossOf(hold);
        assertNoOverlap(Trial.overlap(hold, t.queue(t.b().lock(t.name))));
        assertThat(Time.since(start)).isGreaterThanOrEqualTo(t.lease());
        assertThat(Time.get(told)).isFalse();
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void jdkLockWithAFixedLeaseCanBeLeftToExpire(Trial t) throws Exception {
        Lock view = t.a().lock(t.name).maxHold(BRIEF).asLock();
        for (int i = 0; i < 3; i++) {
            assertThat(view.tryLock()).as("try number %d", i).isTrue();
            t.take(t.b().lock(t.name)).close();
        }
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void forcedReleaseInvalidatesTheHolderFirst(Trial t) throws Exception {
        Hold hold = t.take(t.a().lock(t.name));
        CompletableFuture<Boolean> overlap = Trial.overlap(hold, t.queue(t.b().lock(t.name), t.name, 1));
        assertThat(t.c().forceRelease(t.name, hold.token())).isTrue();
        assertNoOverlap(overlap);
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void lossNeverHidesTheExceptionOfTheBody(Trial t) {
        IOException own = new IOException("from the body");
        Throwable thrown =
                catchThrowable(() -> t.a().lock(t.name).maxHold(BRIEF).call(PATIENCE, hold -> {
                    Time.get(lossOf(hold));
                    throw own;
                }));
        assertThat(thrown).isSameAs(own);
        assertThat(own.getSuppressed()).hasExactlyElementsOfTypes(LockLostException.class);
    }

    /** Completes in the loss callback, with what {@code isValid} then says. */
    static CompletableFuture<Boolean> lossOf(Hold hold) {
        CompletableFuture<Boolean> told = new CompletableFuture<>();
        hold.onLost(() -> told.complete(hold.isValid()));
        return told;
    }
}
