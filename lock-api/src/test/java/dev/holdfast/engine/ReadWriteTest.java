package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Request.Action;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReadWriteTest extends TwoClientTest {
    private final DistributedLock read = client.readWriteLock("x").read();
    private final DistributedLock write = client.readWriteLock("x").write();
    private final DistributedLock rivalRead = rival.readWriteLock("x").read();

    @Test
    void readersShareAndKeepWritersOut() {
        take(read);
        assertThat(isFree(read)).isTrue();
        assertThat(isFree(rivalRead)).isTrue();
        assertThat(isFree(write)).isFalse();
        assertThat(isFree(rival.lock("x"))).isFalse();
    }

    @Test
    void readersThatShareAClaimKeepItUntilTheLastLeaves() {
        Hold writing = take(rival.lock("x"));
        List<CompletableFuture<Hold>> readers = List.of(queue(read), queue(read), queue(read));
        writing.close();
        List<Hold> holds = readers.stream().map(world::finish).toList();
        assertThat(holds.get(1).token()).isEqualTo(holds.get(2).token());
        holds.get(0).close();
        assertThat(timeOf(holds.get(1)::close)).isLessThan(MS);
        assertThat(stored("x")).hasSize(1);
        holds.get(2).close();
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aReaderThatComesAfterItsClientsClaimDoesNotPassAWriterBetweenThem() {
        Hold writing = take(rival.lock("x"));
        CompletableFuture<Hold> early = queue(read);
        CompletableFuture<Hold> writer = queue(rival.fairLock("x"));
        CompletableFuture<Hold> late = queue(read);
        writing.close();
        world.finish(early).close();
        world.finish(writer);
        assertThat(late).isNotDone();
    }

    @Test
    void aReadersGrantNeverPassesToAWriter() {
        Hold reading = take(read);
        Hold other = take(rivalRead);
        CompletableFuture<Hold> writer = write.acquireAsync(MINUTE);
        reading.close();
        world.runFor(50 * MS);
        assertThat(writer).isNotDone();
        other.close();
        assertThat(world.finish(writer).token()).isGreaterThan(other.token());
    }

    @Test
    void aWriterQueuesInTheStoreBehindItsOwnClientsReader() {
        take(read);
        addWaiter(write);
        assertThat(isFree(rivalRead)).isFalse();
    }

    @Test
    void aDowngradeLetsReadersInAndKeepsWritersOut() {
        Hold writing = own(write);
        Hold reading = read.tryAcquire().orElseThrow();
        assertThat(reading.token()).isEqualTo(writing.token());
        assertThat(isFree(rivalRead)).isFalse();
        assertThat(timeOf(writing::close)).isLessThan(10 * MS);
        assertThat(stored("x").get(0).claim().mode()).isEqualTo(Mode.SHARED);
        assertThat(isFree(rivalRead)).isTrue();
        assertThat(isFree(read)).isTrue();
        assertThat(isFree(rival.lock("x"))).isFalse();
        assertThat(reading.isValid()).isTrue();
    }

    @Test
    void aDowngradeSendsALocalWriterToTheStore() {
        Hold writing = own(write);
        Hold reading = read.tryAcquire().orElseThrow();
        CompletableFuture<Hold> writer = queue(write);
        writing.close();
        world.runFor(10 * MS);
        assertThat(isFree(rivalRead)).isFalse();
        assertThat(writer).isNotDone();
        reading.close();
        assertThat(world.finish(writer).token()).isGreaterThan(reading.token());
    }

    @Test
    void aDowngradeThatFailsIsRetried() {
        Hold writing = own(write);
        assertThat(read.tryAcquire()).isPresent();
        wire.refuse(Action.UPDATE, 3);
        assertThat(timeOf(writing::close)).isLessThan(10 * MS);
        assertThat(timeOf(() -> take(rivalRead))).isLessThan(300 * MS);
    }

    @Test
    void aWriterThatStopsReadingStillExcludesReaders() {
        own(write);
        read.tryAcquire().orElseThrow().close();
        world.runFor(200 * MS);
        assertThat(isFree(rivalRead)).isFalse();
    }

    @Test
    void anUpgradeFailsAtOnceAndKeepsTheReadHold() {
        Hold reading = own(read);
        assertThatThrownBy(write::tryAcquire).isInstanceOf(IllegalStateException.class);
        read.tryAcquire().orElseThrow().close();
        assertThat(reading.isValid()).isTrue();
        reading.close();
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aFellowReaderDoesNotMakeAnOutageReadAsBusy() {
        take(read);
        wire.fail(Call.APPLY);
        assertThat(failureOf(read.acquireAsync(Duration.ofMillis(50)))).isInstanceOf(LockUnavailableException.class);
        assertThat(failureOf(write.acquireAsync(Duration.ofMillis(50)))).isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void aDowngradeThatTheReleaseOvertakesStillEnds() {
        Hold writing = own(write);
        Hold reading = read.tryAcquire().orElseThrow();
        CompletableFuture<Void> downgrade = writing.closeAsync();
        reading.close();
        world.finish(downgrade);
        assertThat(stored("x")).isEmpty();
    }
}
