package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A child JVM in which a thousand virtual threads each lock a name of their own and compute, on one carrier. Meanwhile a
 * platform thread has a hold of each kind, and makes short waits for a rival's lock.
 */
final class BusyCarrier {
    private static final int THREADS = 1000;
    private static final Duration WORK = Duration.ofMillis(10);
    private static final Duration WAIT = Duration.ofMillis(200);

    private final LockClient client;
    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final AtomicInteger computed = new AtomicInteger();

    /** The carrier has ten seconds of work. Once it has been busy for long enough, the rest is skipped. */
    private volatile boolean busy = true;

    private BusyCarrier(LockClient client) {
        this.client = client;
    }

    public static void main(String[] args) {
        PressuredJvm.run(builder -> {
            try (LockClient client = builder.build();
                    LockClient rival = builder.build();
                    Hold _ = rival.lock("rival").acquire(Time.PATIENCE)) {
                LockKind.holdingEach(client, "platform:", new BusyCarrier(client)::check);
            }
        });
    }

    private void check(List<Hold> holds) throws Exception {
        Duration period = PressuredJvm.leaseOf(client).multipliedBy(5).dividedBy(4);
        List<LockKind> kinds = LockKind.of(client);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            LockKind kind = kinds.get(i % kinds.size());
            String name = "virtual:" + i + ":";
            threads.add(Thread.startVirtualThread(() -> work(kind, name)));
        }
        Time.await("a virtual thread has computed", () -> computed.get() > 0);
        for (long start = System.nanoTime(); Time.since(start).compareTo(period) < 0; ) {
            long asked = System.nanoTime();
            // A store that is still busy with all the other claims has not answered by the end of the wait.
            assertThatThrownBy(() -> client.lock("rival").acquire(WAIT))
                    .isInstanceOfAny(LockTimeoutException.class, LockUnavailableException.class);
            Time.assertWithin(WAIT, asked, "the platform thread's wait ended");
            PressuredJvm.assertValid(holds);
        }
        busy = false;
        for (Thread thread : threads) {
            assertThat(thread.join(Time.PATIENCE)).as("a virtual thread ended").isTrue();
        }
        if (!failures.isEmpty()) {
            throw new AssertionError(failures.size() + " virtual threads failed", failures.peek());
        }
        PressuredJvm.assertValid(holds);
    }

    private void work(LockKind kind, String name) {
        for (int attempt = 1; ; attempt++) {
            try {
                kind.holding(client, name + attempt, this::compute);
                return;
            } catch (Throwable failure) {
                // Run-once makes one attempt, which can time out behind all the other claims.
                if (kind != LockKind.RUN_ONCE || !(failure instanceof LockUnavailableException) || attempt == 5) {
                    failures.add(failure);
                    return;
                }
            }
        }
    }

    private void compute(Hold hold) {
        long start = System.nanoTime();
        while (busy && Time.since(start).compareTo(WORK) < 0) {
            Thread.onSpinWait();
        }
        computed.incrementAndGet();
        hold.ensureValid();
    }
}
