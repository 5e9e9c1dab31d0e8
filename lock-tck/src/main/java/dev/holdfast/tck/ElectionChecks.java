package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertNoOverlap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.Trial.Remote;
import java.util.concurrent.CompletableFuture;

/** One leader at a time. */
final class ElectionChecks {
    private ElectionChecks() {}

    @Check(rule = Rule.ELECTION)
    static void leaderStepsDownAndStandsAgain(Trial t) throws Exception {
        Terms heard = new Terms();
        Election first = t.own(t.a().elect(t.name, "first", heard));
        Hold term = first.awaitTerm(PATIENCE).orElseThrow();
        heard.await("elected");
        Election second = t.own(t.b().elect(t.name, "second", new Terms()));
        CompletableFuture<Boolean> overlap = Trial.overlap(term, second.nextTerm());
        t.awaitWaiters(t.name, 1);
        assertThat(second.term()).isEmpty();
        assertThat(second.leader().map(LockInfo.Claimant::label)).contains("first");
        first.stepDown();
        assertNoOverlap(overlap);
        heard.await("elected", "revoked");
        long secondToken = second.term().orElseThrow().token();
        assertThat(secondToken).isGreaterThan(term.token());
        assertThat(first.leader().map(LockInfo.Claimant::label)).contains("second");
        second.close();
        assertThat(Time.get(first.nextTerm()).token()).isGreaterThan(secondToken);
        heard.await("elected", "revoked", "elected");
        first.close();
        t.awaitNoClaims(t.name);
        heard.await("elected", "revoked", "elected", "revoked");
    }

    @Check(rule = Rule.ELECTION, stage = Stage.WAITING)
    static void leaderThatIsCutOffIsInvalidFirstAndStandsAgain(Trial t) throws Exception {
        Remote remote = t.remote();
        Terms heard = new Terms();
        Election first = t.own(remote.client().elect(t.name, "first", heard));
        Hold term = Time.get(first.nextTerm());
        heard.await("elected");
        Election second = t.own(t.b().elect(t.name, "second", new Terms()));
        CompletableFuture<Boolean> overlap = Trial.overlap(term, second.nextTerm());
        remote.network().impose(Fault.CUT);
        assertNoOverlap(overlap);
        heard.await("elected", "revoked");
        remote.network().heal();
        second.close();
        assertThat(Time.get(first.nextTerm()).token()).isGreaterThan(term.token());
    }

    @Check(rule = Rule.ELECTION, stage = Stage.CRASH)
    static void deadLeaderIsReplacedWithinALease(Trial t) throws Exception {
        long token = t.victim().number("lead", t.name);
        Election next = t.own(t.a().elect(t.name, "next", new Terms()));
        t.awaitWaiters(t.name, 1);
        long killed = t.killVictim();
        assertThat(Time.get(next.nextTerm()).token()).isGreaterThan(token);
        Time.assertWithin(t.expiry(), killed, "the next term");
    }
}
