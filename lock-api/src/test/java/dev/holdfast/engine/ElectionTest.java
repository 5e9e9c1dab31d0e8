package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockInfo;
import dev.holdfast.LockLostException;
import dev.holdfast.local.OpenHold;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ElectionTest extends TwoClientTest {
    private final List<String> calls = new ArrayList<>();
    private final List<Hold> options = new ArrayList<>();
    private Consumer<Hold> onElected = term -> {};

    private Election stand(LockClient node, String name) {
        Election election = node.elect("e", name, new Election.Listener() {
            @Override
            public void elected(Hold term) {
                calls.add(options.stream().anyMatch(Hold::isValid) ? "two leaders" : "+" + name);
                options.add(term);
                onElected.accept(term);
            }

            @Override
            public void revoked() {
                calls.add("-" + name);
            }
        });
        world.runFor(20 * MS);
        return election;
    }

    @Test
    void oneCandidateLeadsAndEveryoneSeesWho() throws InterruptedException {
        Election a = stand(client, "a");
        Election b = stand(rival, "b");
        Hold term = a.term().orElseThrow();
        assertThat(term.name()).isEqualTo("e");
        assertThat(a.nextTerm()).isCompletedWithValue(term);
        assertThat(a.awaitTerm(Duration.ZERO)).contains(term);
        assertThat(b.term()).isEmpty();
        assertThat(b.awaitTerm(Duration.ZERO)).isEmpty();
        LockInfo.Claimant leader = b.leader().orElseThrow();
        assertThat(leader.label()).isEqualTo("a");
        assertThat(leader.token()).isEqualTo(term.token());
    }

    @Test
    void aLeaderThatStepsDownIsFreeByThenAndStandsAgain() {
        Election a = stand(client, "a");
        Election b = stand(rival, "b");
        CompletableFuture<Hold> second = b.nextTerm();
        a.stepDown();
        assertThat(calls).startsWith("+a", "-a");
        assertThat(options.get(0).isValid()).isFalse();
        world.finish(world.finish(second).closeAsync());
        world.finish(a.nextTerm());
        assertThat(calls).containsExactly("+a", "-a", "+b", "-b", "+a");
        assertThat(options).extracting(Hold::token).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void aTermThatIsEndingIsNotTheNextOne() {
        Election a = stand(client, "a");
        Futures.after(options.get(0).closeAsync(), () -> {});
        assertThat(world.finish(a.nextTerm()).token())
                .isGreaterThan(options.get(0).token());
    }

    @Test
    void aLeaderThatIsCutOffIsRevokedFirstAndStandsAgain() {
        Election a = stand(client, "a");
        Election b = stand(rival, "b");
        options.get(0).onLost(() -> calls.add("lost"));
        machine.cutUntil = world.now() + LEASE + 1_000 * MS;
        world.finish(b.nextTerm());
        assertThat(calls).startsWith("+a").endsWith("+b").contains("lost", "-a");
        assertThatThrownBy(options.get(0)::ensureValid).isInstanceOf(LockLostException.class);
        b.close();
        assertThat(world.finish(a.nextTerm()).isValid()).isTrue();
    }

    @Test
    void aPausedLeaderHasNoTermOnWaking() {
        Election a = stand(client, "a");
        machine.pausedUntil = world.now() + 2 * LEASE;
        world.runFor(LEASE);
        assertThat(a.nextTerm()).isNotDone();
        assertThat(a.term()).isEmpty();
    }

    @Test
    void aClosedCandidateLeavesNoClaimAndNeverLeadsAgain() {
        Election a = stand(client, "a");
        Election b = stand(rival, "b");
        CompletableFuture<Hold> hope = b.nextTerm();
        b.close();
        assertThat(failureOf(hope)).isInstanceOf(CancellationException.class);
        a.close();
        assertThat(calls).containsExactly("+a", "-a");
        assertThat(a.nextTerm()).isCancelled();
        world.runFor(2_000 * MS);
        assertThat(stored("e")).isEmpty();
        assertThat(calls).hasSize(2);
    }

    @Test
    void aCandidateThatClosesAtAnyMomentOfItsElectionLeavesNoClaim() {
        for (long delay = 0; delay < 120_000; delay += 5_000) {
            OpenHold before = (OpenHold) take(client.lock("e"));
            Election election = client.elect("e", "a", new Election.Listener() {
                @Override
                public void elected(Hold term) {}

                @Override
                public void revoked() {}
            });
            before.discard();
            world.runFor(delay);
            election.close();
            world.runFor(10 * MS);
            assertThat(stored("e")).isEmpty();
        }
    }

    @Test
    void aListenerMayStepDownFromWithinItsCall() {
        onElected = term -> {
            onElected = later -> {};
            term.close();
        };
        stand(client, "a");
        assertThat(calls).containsExactly("+a", "-a", "+a");
    }

    @Test
    void aListenerThatThrowsStepsDownAndWaitsASecond() {
        onElected = term -> {
            onElected = later -> {};
            throw new ArithmeticException();
        };
        Election a = stand(client, "a");
        assertThat(stored("e")).isEmpty();
        assertThat(timeOf(() -> world.finish(a.nextTerm()))).isBetween(900 * MS, 1_100 * MS);
        assertThat(calls).containsExactly("+a", "-a", "+a");
        assertThat(log.thrown.remove(0)).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void aCandidateThatIsRefusedTriesAgain() {
        wire.instead = request -> new Outcome.Failed(new LockConfigException("no"));
        Election a = stand(client, "a");
        wire.instead = request -> null;
        assertThat(world.finish(a.nextTerm()).isValid()).isTrue();
    }

    @Test
    void closingTheClientHandsLeadershipOnAtOnce() {
        stand(client, "a");
        Election b = stand(rival, "b");
        client.close();
        world.finish(b.nextTerm());
        assertThat(calls).containsExactly("+a", "-a", "+b");
        assertThat(world.now()).isLessThan(200 * MS);
    }
}
