package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertFree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.tck.Check.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** At most N holders, and all N usable. */
final class SemaphoreChecks {
    private SemaphoreChecks() {}

    @Check(rule = Rule.SEMAPHORE)
    static void everyPermitIsUsableAndNoMore(Trial t) throws Exception {
        List<Hold> holds = new ArrayList<>();
        for (LockClient client : List.of(t.a(), t.a(), t.b())) {
            holds.add(t.take(client.semaphore(t.name, 3)));
        }
        assertBusy(t.c().semaphore(t.name, 3));
        assertBusy(t.c().lock(t.name));
        // Any holder's permit will do, not only that of the claim just ahead.
        for (Hold hold : holds) {
            CompletableFuture<Hold> waiter = t.queue(t.c().semaphore(t.name, 3), t.name, 1);
            hold.close();
            Time.get(waiter);
            assertBusy(t.b().semaphore(t.name, 3));
            t.awaitWaiters(t.name, 0);
        }
    }

    @Check(rule = Rule.SEMAPHORE, stage = Stage.LOAD)
    static void contendersNeverExceedTheCount(Trial t) throws Exception {
        new Guarded(2).contend(t.clients(), client -> client.semaphore(t.name, 2), 2, 10);
    }

    @Check(rule = Rule.SEMAPHORE)
    static void disagreementOnTheCountNamesBoth(Trial t) throws Exception {
        Hold hold = t.take(t.a().semaphore(t.name, 1357));
        assertThatThrownBy(() -> t.b().semaphore(t.name, 2468).acquire(PATIENCE))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll("1357", "2468");
        hold.close();
        t.awaitNoClaims(t.name);
        assertFree(t.b().semaphore(t.name, 2468));
    }

    @Check(rule = Rule.SEMAPHORE)
    static void badCountsAreRefused(Trial t) {
        for (int permits : new int[] {0, -1, 10_001}) {
            assertThatThrownBy(() -> t.a().semaphore(t.name, permits)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Check(rule = Rule.SEMAPHORE, stage = Stage.CRASH)
    static void permitOfADeadHolderReturns(Trial t) throws Exception {
        t.victim().ask("permit", t.name, 2);
        Hold alive = t.take(t.a().semaphore(t.name, 2));
        CompletableFuture<Hold> waiter = t.queue(t.b().semaphore(t.name, 2), t.name, 1);
        long killed = t.killVictim();
        Time.get(waiter);
        Time.assertWithin(t.expiry(), killed, "the permit returned");
        assertThat(alive.isValid()).isTrue();
        assertBusy(t.c().semaphore(t.name, 2));
    }
}
