package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertFree;
import static dev.holdfast.tck.Trial.assertNoOverlap;
import static dev.holdfast.tck.Trial.assertStillWaits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.Trial.Remote;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReadWriteLock;

/** Many readers or one writer. */
final class ReadWriteChecks {
    private ReadWriteChecks() {}

    @Check(rule = Rule.READ_WRITE)
    static void readersShareAndTheWriterWaitsForAll(Trial t) throws Exception {
        Hold first = t.take(t.a().readWriteLock(t.name).read());
        Hold second = t.take(t.b().readWriteLock(t.name).read());
        Hold third = t.take(t.a().readWriteLock(t.name).read());
        CompletableFuture<Hold> writer = t.queue(t.c().readWriteLock(t.name).write(), t.name, 1);
        third.close();
        second.close();
        assertStillWaits(writer);
        first.close();
        Time.get(writer);
        assertBusy(t.a().readWriteLock(t.name).read());
        assertBusy(t.b().lock(t.name));
    }

    @Check(rule = Rule.READ_WRITE)
    static void oneReleaseLetsInAllTheWaitingReaders(Trial t) throws Exception {
        Hold writer = t.take(t.a().lock(t.name));
        CompletableFuture<Hold> one = t.queue(t.b().readWriteLock(t.name).read(), t.name, 1);
        CompletableFuture<Hold> other = t.queue(t.c().readWriteLock(t.name).read(), t.name, 2);
        writer.close();
        assertThat(List.of(Time.get(one), Time.get(other))).allMatch(Hold::isValid);
    }

    @Check(rule = Rule.READ_WRITE)
    static void readerReentersPastAWaitingWriterButCannotUpgrade(Trial t) throws Exception {
        DistributedReadWriteLock lock = t.a().readWriteLock(t.name);
        try (Hold outer = lock.read().acquire(PATIENCE)) {
            CompletableFuture<Hold> writer = t.queue(t.b().lock(t.name), t.name, 1);
            assertThat(lock.read().call(Duration.ZERO, Hold::token)).isEqualTo(outer.token());
            assertThatThrownBy(() -> lock.write().acquire(PATIENCE)).isInstanceOf(IllegalStateException.class);
            assertThat(outer.isValid()).isTrue();
            assertThat(writer).isNotDone();
        }
    }

    @Check(rule = Rule.READ_WRITE)
    static void downgradeLetsReadersInAndKeepsWritersOut(Trial t) throws Exception {
        DistributedReadWriteLock lock = t.a().readWriteLock(t.name);
        Hold write = t.own(lock.write().acquire(PATIENCE));
        CompletableFuture<Hold> reader = t.queue(t.b().readWriteLock(t.name).read(), t.name, 1);
        // A store that is not fair may swap claims that arrive moments apart, and the reader must be ahead.
        assertStillWaits(reader);
        CompletableFuture<Hold> writer = t.queue(t.c().lock(t.name), t.name, 2);
        try (Hold read = lock.read().acquire(PATIENCE)) {
            assertStillWaits(reader);
            write.close();
            Time.get(reader).close();
            assertStillWaits(writer);
            assertThat(read.isValid()).isTrue();
        }
        assertThat(Time.get(writer).token()).isGreaterThan(write.token());
    }

    @Check(rule = Rule.READ_WRITE)
    static void jdkViewGuardsTheSameLock(Trial t) throws Exception {
        ReadWriteLock view = t.a().readWriteLock(t.name).asReadWriteLock();
        view.readLock().lock();
        try {
            assertFree(t.b().readWriteLock(t.name).read());
            assertBusy(t.b().lock(t.name));
        } finally {
            view.readLock().unlock();
        }
        assertFree(t.c().lock(t.name));
    }

    @Check(rule = Rule.READ_WRITE, stage = Stage.CRASH)
    static void deadReaderExpiresWhileAnotherRenews(Trial t) throws Exception {
        Hold alive = t.take(t.a().readWriteLock(t.name).read());
        t.victim().ask("read", t.name);
        CompletableFuture<Hold> writer = t.queue(t.b().lock(t.name), t.name, 1);
        long killed = t.killVictim();
        Time.await("one reader is left", () -> t.inspect(t.name).holders().size() == 1);
        Time.assertWithin(t.expiry(), killed, "the dead reader expired");
        assertStillWaits(writer);
        alive.close();
        Time.get(writer);
    }

    @Check(rule = Rule.READ_WRITE, stage = Stage.WAITING)
    static void readerWithAShortLeaseDoesNotShortenAnother(Trial t) throws Exception {
        // The long lease is the kit's own, because a store may refuse a longer one.
        Duration shorter = t.subject.kit.lease().multipliedBy(3).dividedBy(4);
        LockClient hasty =
                t.own(t.subject.connect(t.subject.builder(t.namespace()).lease(shorter)));
        Remote remote = t.remote();
        Hold longer = t.take(remote.client().readWriteLock(t.name).read());
        remote.network().impose(Fault.CUT);
        Time.get(t.take(hasty.readWriteLock(t.name).read()).closeAsync().exceptionally(lost -> null));
        assertNoOverlap(Trial.overlap(longer, t.queue(t.b().lock(t.name))));
    }
}
