package dev.holdfast.tck;

import static dev.holdfast.tck.Time.ENDLESS;
import static dev.holdfast.tck.Time.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.tck.Check.Stage;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;

/** Tokens rise. */
final class FencingChecks {
    private FencingChecks() {}

    @Check(rule = Rule.FENCING)
    static void tokensRiseAcrossClientsAndIdleSpells(Trial t) throws Exception {
        long last = 0;
        for (int i = 0; i < 9; i++) {
            long token = t.clients().get(i % 3).lock(t.name).call(PATIENCE, Hold::token);
            assertThat(token).as("token number %d", i).isGreaterThan(last);
            last = token;
            t.awaitNoClaims(t.name);
        }
    }

    @Check(rule = Rule.FENCING)
    static void reentryKeepsTheToken(Trial t) throws Exception {
        try (Hold outer = t.a().lock(t.name).acquire(PATIENCE);
                Hold inner = t.a().lock(t.name).tryAcquire().orElseThrow()) {
            assertThat(inner.token()).isEqualTo(outer.token());
        }
    }

    @Check(rule = Rule.FENCING)
    static void sharedTokenLiesBetweenItsExclusiveNeighbours(Trial t) throws Exception {
        long before = t.a().lock(t.name).call(PATIENCE, Hold::token);
        Hold one = t.take(t.b().readWriteLock(t.name).read());
        Hold other = t.take(t.c().readWriteLock(t.name).read());
        CompletableFuture<Hold> writer = t.queue(t.a().lock(t.name), t.name, 1);
        other.close();
        one.close();
        long after = Time.get(writer).token();
        assertThat(List.of(one.token(), other.token()))
                .allSatisfy(token -> assertThat(token).isBetween(before, after - 1));
    }

    @Check(rule = Rule.FENCING)
    static void grantLeavesRoomForAllItsHandOffs(Trial t) throws Exception {
        Claim first = t.bare(0).claim(t.name);
        long used = t.bare(0).acquire(first).token() + Outcome.Granted.PASSES;
        CompletableFuture<Hold> next = t.queue(t.b().lock(t.name), t.name, 1);
        t.bare(0).send(new Request(Action.RELEASE, first, used));
        assertThat(Time.get(next).token()).isGreaterThan(used);
    }

    @Check(rule = Rule.FENCING, stage = Stage.LOAD)
    static void tokensRiseThroughLongRunsOfHandOffs(Trial t) throws Exception {
        Queue<Long> tokens = new ConcurrentLinkedQueue<>();
        Time.getAll(IntStream.range(0, 600)
                .mapToObj(i -> (i % 2 == 0 ? t.a() : t.b())
                        .lock(t.name)
                        .callAsync(ENDLESS, hold -> CompletableFuture.completedFuture(tokens.add(hold.token()))))
                .toList());
        assertThat(List.copyOf(tokens)).hasSize(600).isSorted().doesNotHaveDuplicates();
    }

    @Check(rule = Rule.FENCING, stage = Stage.CRASH)
    static void tokenRisesAfterACrashAmidHandOffs(Trial t) throws Exception {
        long last = t.victim().number("pass", t.name, 40);
        CompletableFuture<Hold> next = t.queue(t.a().lock(t.name));
        t.killVictim();
        assertThat(Time.get(next).token()).isGreaterThan(last);
    }

    @Check(rule = Rule.FENCING, stage = Stage.WAITING)
    static void tokenRisesAfterEveryClientHasLeft(Trial t) throws Exception {
        String namespace = "tck-" + Subject.unique();
        long last = 0;
        for (int i = 0; i < 2; i++) {
            try (LockClient client = t.subject.connect(namespace)) {
                long token = client.lock(t.name).call(PATIENCE, Hold::token);
                assertThat(token).isGreaterThan(last);
                last = token;
            }
        }
    }
}
