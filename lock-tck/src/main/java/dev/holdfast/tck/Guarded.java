package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A resource that notices too many valid holders at once, and tokens out of order. */
final class Guarded {
    private final int places;
    private final List<Hold> inside = new ArrayList<>();
    private long lastToken;

    Guarded(int places) {
        this.places = places;
    }

    /** Has {@code threads} threads of each client visit {@code rounds} times. */
    void contend(List<LockClient> clients, Function<LockClient, DistributedLock> lock, int threads, int rounds)
            throws Exception {
        List<CompletableFuture<Boolean>> running = new ArrayList<>();
        for (int i = 0; i < clients.size() * threads; i++) {
            DistributedLock mine = lock.apply(clients.get(i % clients.size()));
            running.add(Time.spawn(() -> {
                for (int round = 0; round < rounds; round++) {
                    mine.call(Time.PATIENCE, this::visit);
                }
                return true;
            }));
        }
        Time.getAll(running);
    }

    boolean visit(Hold hold) throws InterruptedException {
        enter(hold);
        Thread.sleep(1);
        synchronized (this) {
            return inside.remove(hold);
        }
    }

    private synchronized void enter(Hold hold) {
        // Validity never returns, so those that are valid now were valid when this hold was granted.
        if (hold.isValid()) {
            assertThat(inside.stream().filter(Hold::isValid).count())
                    .as("other valid holders")
                    .isLessThan(places);
            if (places == 1) {
                assertThat(hold.token()).as("the next holder's token").isGreaterThan(lastToken);
                lastToken = hold.token();
            }
        }
        inside.add(hold);
    }
}
