package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockEvent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class EventsTest extends TwoClientTest {
    private final List<LockEvent> heard = new CopyOnWriteArrayList<>();

    @Test
    void bundlesGoOnWhicheverThreadDeliversThem() {
        client.addListener(heard::add);
        for (int i = 0; i < 2; i++) {
            CompletableFuture.runAsync(
                            () -> {
                                tokenOf(client.lock("x"));
                                world.runFor(100 * MS);
                            },
                            task -> new Thread(task).start())
                    .orTimeout(30, TimeUnit.SECONDS)
                    .join();
        }
        assertThat(heard).hasSize(4);
    }

    @Test
    void eventsCarryTheirKindAndHowLongItTook() {
        client.addListener(heard::add);
        Hold blocker = take(rival.lock("x"));
        assertThat(failureOf(client.fairLock("x").acquireAsync(Duration.ofSeconds(1))))
                .isNotNull();
        world.after(2_000 * MS, blocker::close);
        Hold hold = take(client.readWriteLock("x").read());
        world.runFor(3_000 * MS);
        hold.close();
        machine.cutUntil = Long.MAX_VALUE;
        assertThat(failureOf(client.semaphore("s", 2).acquireAsync(Duration.ofSeconds(1))))
                .isNotNull();
        world.runFor(5_000 * MS);
        assertThat(heard)
                .extracting(event -> event.type() + " " + event.kind() + " "
                        + event.elapsed().toSeconds())
                .startsWith(
                        "BUSY fair 1",
                        "ACQUIRED read 2",
                        "RELEASED read 3",
                        "UNAVAILABLE semaphore 1",
                        "RENEWAL_FAILED  0");
    }
}
