package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.recipes.NameLock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SemaphoreTest extends TwoClientTest {
    private final DistributedLock three = client.semaphore("s", 3);

    @Test
    void oneClientCanUseEveryPermitAndNoMore() {
        Stream.generate(() -> three.acquireAsync(MINUTE)).limit(2).toList().forEach(world::finish);
        Hold third = world.finish(three.acquireAsync(Duration.ZERO));
        assertThat(isFree(three)).isFalse();
        assertThat(isFree(rival.semaphore("s", 3))).isFalse();
        CompletableFuture<Hold> fourth = queue(three);
        third.close();
        assertThat(world.finish(fourth).isValid()).isTrue();
        assertThat(stored("s")).hasSize(3);
    }

    @Test
    void aThreadsSecondAcquireTakesASecondPermit() {
        own(three);
        assertThat(((NameLock) three).reenter()).isNull();
        assertThat(((NameLock) client.readWriteLock("s").read()).reenter()).isNull();
    }

    @Test
    void aWriterHasNoPermitToReEnter() {
        own(client.lock("s"));
        assertThat(((NameLock) three).reenter()).isNull();
        assertThat(isFree(three)).isFalse();
    }

    @Test
    void anOutageIsBusyOnlyWhenTheClientItselfHasEveryPermit() {
        take(three);
        take(three);
        wire.fail(Call.APPLY);
        assertThat(failureOf(three.acquireAsync(Duration.ZERO))).isInstanceOf(LockUnavailableException.class);
        wire.failing.clear();
        take(three);
        wire.fail(Call.APPLY);
        assertThat(failureOf(three.acquireAsync(Duration.ZERO))).isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void anotherCountIsAnErrorAtOnceEvenInTheSameClient() {
        take(three);
        take(three);
        for (Duration wait : List.of(Duration.ZERO, MINUTE)) {
            assertThat(failureOf(client.semaphore("s", 2).acquireAsync(wait)))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll("2", "3");
        }
        assertThat(world.now()).isLessThan(100 * MS);
    }
}
