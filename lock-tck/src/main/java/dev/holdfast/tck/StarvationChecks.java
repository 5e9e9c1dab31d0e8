package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertStillWaits;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Trial.Remote;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Every waiter gets its turn, promptly. */
final class StarvationChecks {
    private StarvationChecks() {}

    @Check(rule = Rule.NO_STARVATION, stage = Stage.LOAD)
    static void busyClientLetsAnotherHaveItsTurn(Trial t) throws Exception {
        AtomicBoolean done = new AtomicBoolean();
        AtomicInteger turns = new AtomicInteger();
        Guarded guarded = new Guarded(1);
        t.own(() -> done.set(true));
        List<Time.Task<Boolean>> hogs = Stream.generate(() -> Time.spawn(() -> {
                    while (!done.get()) {
                        t.a().lock(t.name).call(PATIENCE, guarded::visit);
                        turns.incrementAndGet();
                    }
                    return true;
                }))
                .limit(4)
                .toList();
        Time.await("the busy client is under way", () -> turns.get() > 10);
        for (int i = 0; i < 5; i++) {
            t.b().lock(t.name).call(PATIENCE, guarded::visit);
        }
        done.set(true);
        Time.getAll(hogs);
    }

    @Check(rule = Rule.NO_STARVATION)
    static void newReadersDoNotPassAWaitingWriter(Trial t) throws Exception {
        Hold reader = t.take(t.a().readWriteLock(t.name).read());
        CompletableFuture<Hold> writer = t.queue(t.b().readWriteLock(t.name).write(), t.name, 1);
        assertBusy(t.c().readWriteLock(t.name).read());
        CompletableFuture<Hold> late = t.queue(t.a().readWriteLock(t.name).read());
        assertStillWaits(late);
        reader.close();
        Hold written = Time.get(writer);
        assertThat(late).isNotDone();
        written.close();
        assertThat(Time.get(late).token()).isGreaterThanOrEqualTo(written.token());
    }

    @Check(rule = Rule.NO_STARVATION)
    static void storeTellsAWaiterOfARelease(Trial t) throws Exception {
        BareClient bare = t.bare(1);
        Hold hold = t.take(t.a().lock(t.name));
        Claim claim = bare.claim(t.name);
        assertThat(bare.send(Action.ENQUEUE, claim)).isInstanceOf(Outcome.Kept.class);
        hold.close();
        Time.await("the store's listener hears of the waiting claim", () -> bare.wasNotified(claim));
        bare.send(Action.RELEASE, claim);
    }

    @Check(rule = Rule.NO_STARVATION, stage = Stage.WAITING)
    static void lostNoticeCostsFarLessThanALease(Trial t) throws Exception {
        Remote remote = t.remote();
        remote.tap().muted = true;
        List<Duration> delays = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            Hold hold = t.take(t.a().lock(t.name));
            CompletableFuture<Hold> waiter = t.queue(remote.client().lock(t.name), t.name, 1);
            hold.close();
            long released = System.nanoTime();
            Hold next = Time.get(waiter);
            delays.add(Time.since(released));
            next.close();
        }
        assertThat(Collections.min(delays))
                .as("the least of %s", delays)
                .isLessThan(t.lease().dividedBy(2));
    }
}
