package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.tck.Check.Stage;
import java.util.concurrent.CompletableFuture;

/** A late release or renewal never touches a successor. */
final class OwnerChecks {
    private OwnerChecks() {}

    @Check(rule = Rule.OWNER_RELEASES)
    static void repeatedReleaseLeavesTheSuccessorAlone(Trial t) throws Exception {
        BareClient bare = t.bare(0);
        Claim old = bare.claim(t.name);
        Request release = new Request(Action.RELEASE, old, bare.acquire(old).token());
        bare.send(release);
        Hold successor = t.take(t.a().lock(t.name));
        assertThat(bare.send(release)).isEqualTo(Outcome.GONE);
        assertThat(bare.send(Action.CHECK, old)).isEqualTo(Outcome.GONE);
        assertThat(bare.send(Action.UPDATE, old)).isEqualTo(Outcome.GONE);
        assertHolds(t, successor);
    }

    @Check(rule = Rule.OWNER_RELEASES)
    static void closeFromAnotherThreadChangesNothing(Trial t) throws Exception {
        try (Hold hold = t.a().lock(t.name).acquire(PATIENCE)) {
            assertThat(Time.get(Time.spawn(() -> catchThrowable(hold::close))))
                    .isInstanceOf(IllegalMonitorStateException.class);
            assertHolds(t, hold);
        }
    }

    @Check(rule = Rule.OWNER_RELEASES)
    static void secondCloseDoesNothing(Trial t) throws Exception {
        Hold first = t.take(t.a().lock(t.name));
        first.close();
        Hold second = t.take(t.a().lock(t.name));
        first.close();
        assertHolds(t, second);
    }

    @Check(rule = Rule.OWNER_RELEASES)
    static void forcedReleaseOfAnOldTokenFreesNothing(Trial t) throws Exception {
        long old = t.a().lock(t.name).call(PATIENCE, Hold::token);
        Hold successor = t.take(t.b().lock(t.name));
        assertThat(t.a().forceRelease(t.name, old)).isFalse();
        assertHolds(t, successor);
    }

    @Check(rule = Rule.OWNER_RELEASES, stage = Stage.WAITING)
    static void expiredHoldLeavesASuccessorInItsOwnClientAlone(Trial t) throws Exception {
        Hold old = t.take(t.a().lock(t.name).maxHold(BRIEF));
        Hold successor = t.take(t.a().lock(t.name));
        assertThatThrownBy(old::close).isInstanceOf(LockLostException.class);
        assertHolds(t, successor);
    }

    @Check(rule = Rule.OWNER_RELEASES, stage = Stage.WAITING)
    static void renewalOfADeletedClaimLeavesTheSuccessorAlone(Trial t) throws Exception {
        Claim old = t.bare(1).claim(t.name);
        t.bare(1).acquire(old);
        t.bare(0).delete(t.name, true);
        Hold successor = t.take(t.a().lock(t.name));
        Time.await("a renewal finds the claim gone", () -> t.bare(1).renewalFoundGone(old));
        t.bare(1).send(Action.RELEASE, old);
        assertHolds(t, successor);
    }

    @Check(rule = Rule.OWNER_RELEASES, stage = Stage.PAUSE)
    static void holderThatWakesLateLeavesTheSuccessorAlone(Trial t) throws Exception {
        t.sleeper().ask("lock", t.name);
        CompletableFuture<Hold> rival = t.queue(t.a().lock(t.name));
        t.toggleSleeper();
        Hold successor = Time.get(rival);
        t.toggleSleeper();
        assertThat(t.sleeper().ask("close", t.name)).isEqualTo("lost");
        t.sleeper().ask("lock", t.name + "after");
        assertHolds(t, successor);
    }

    private static void assertHolds(Trial t, Hold hold) throws Exception {
        assertThat(t.inspect(t.name).holders())
                .extracting(LockInfo.Claimant::token)
                .as("the holders' tokens in the store")
                .containsExactly(hold.token());
        assertBusy(t.c().lock(t.name));
        assertThat(hold.isValid()).isTrue();
    }
}
