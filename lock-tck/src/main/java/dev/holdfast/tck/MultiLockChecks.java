package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertFree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.tck.Check.Stage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/** All names or none. */
final class MultiLockChecks {
    private MultiLockChecks() {}

    @Check(rule = Rule.MULTI_LOCK)
    static void holdsEachNameOnceWithItsOwnToken(Trial t) throws Exception {
        String x = t.name + "x";
        String y = t.name + "y";
        long before = t.b().lock(y).call(PATIENCE, Hold::token);
        Hold hold = t.take(t.a().lockAll(List.of(y, x, y)));
        assertThat(hold.tokens()).containsOnlyKeys(x, y);
        assertThat(hold.tokens().get(y)).isGreaterThan(before);
        assertBusy(t.b().lock(x));
        assertBusy(t.b().lock(y));
        hold.close();
        assertFree(t.c().lockAll(List.of(x, y)));
    }

    @Check(rule = Rule.MULTI_LOCK, stage = Stage.WAITING)
    static void oneBusyNameFailsAllWithinOneDeadline(Trial t) throws Exception {
        t.take(t.b().lock(t.name + 2));
        DistributedLock all = t.a().lockAll(List.of(t.name + 1, t.name + 2, t.name + 3));
        long start = System.nanoTime();
        assertThatThrownBy(() -> all.acquire(t.lease())).isInstanceOf(LockTimeoutException.class);
        Time.assertWithin(t.lease(), start, "the wait ended");
        assertBusy(all);
        t.awaitNoClaims(t.name + 1);
        t.awaitNoClaims(t.name + 3);
        t.awaitWaiters(t.name + 2, 0);
    }

    @Check(rule = Rule.MULTI_LOCK, stage = Stage.LOAD)
    static void callersWithDifferentOrdersNeverDeadlock(Trial t) throws Exception {
        List<String> names = new ArrayList<>(List.of(t.name + 1, t.name + 2, t.name + 3));
        Random random = new Random(1);
        Function<LockClient, DistributedLock> shuffled = client -> {
            Collections.shuffle(names, random);
            return client.lockAll(List.copyOf(names));
        };
        new Guarded(1).contend(t.clients(), shuffled, 2, 5);
    }

    @Check(rule = Rule.MULTI_LOCK, stage = Stage.WAITING)
    static void losingOneNameLosesTheHold(Trial t) throws Exception {
        Hold hold = t.take(t.a().lockAll(List.of(t.name + 1, t.name + 2)));
        t.bare(0).delete(t.name + 2, true);
        assertThat(Time.get(LossChecks.lossOf(hold))).isFalse();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        t.awaitNoClaims(t.name + 1);
    }

    @Check(rule = Rule.MULTI_LOCK, stage = Stage.CRASH)
    static void crashFreesEveryName(Trial t) throws Exception {
        long last = t.victim().number("all", t.name + 1, t.name + 2);
        CompletableFuture<Hold> next = t.queue(t.a().lockAll(List.of(t.name + 2, t.name + 1)));
        long killed = t.killVictim();
        assertThat(Time.get(next).token()).isGreaterThan(last);
        Time.assertWithin(t.expiry(), killed, "the takeover");
    }

    @Check(rule = Rule.MULTI_LOCK)
    static void noNamesAndTooManyAreRefused(Trial t) {
        List<String> many =
                IntStream.rangeClosed(0, 1000).mapToObj(i -> t.name + i).toList();
        assertThatThrownBy(() -> t.a().lockAll(List.of())).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> t.a().lockAll(many)).isInstanceOf(IllegalArgumentException.class);
    }
}
