package dev.holdfast.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.local.Caller;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.OpenHold;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BaseLockTest {
    @AutoClose
    private final LockClient client = LockClient.connect("mem:" + UUID.randomUUID());

    @Test
    void anInterruptThatLosesToTheGrantIsKept() throws Exception {
        NameLock lock = (NameLock) client.lock("x");
        Optional<OpenHold> grant = lock.take(0, false);
        BaseLock raced = new BaseLock(lock.scheduler(), lock.options()) {
            @Override
            public CompletableFuture<Optional<OpenHold>> start(long waitNanos, Caller caller) {
                Thread.currentThread().interrupt();
                return new CompletableFuture<>() {
                    @Override
                    public boolean cancel(boolean interrupt) {
                        return !complete(grant);
                    }
                };
            }

            @Override
            BaseLock with(HoldOptions other) {
                return this;
            }

            @Override
            Object identity() {
                return this;
            }
        };
        assertThat(raced.acquire(Duration.ofSeconds(30))).isSameAs(grant.orElseThrow());
        assertThat(Thread.interrupted()).isTrue();
    }
}
