package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A child JVM whose heap is kept full for a second, while it has a hold of each kind. */
final class FullHeap {
    private static final long FULL_NANOS = Duration.ofSeconds(1).toNanos();

    @SuppressWarnings("UnusedVariable") // It keeps the ballast reachable.
    private static volatile @Nullable Object @Nullable [] ballast;

    private FullHeap() {}

    public static void main(String[] args) {
        PressuredJvm.run(builder -> {
            try (LockClient client = builder.build()) {
                PressuredJvm.useEachKind(client, "held:");
                Set<Hold> reported = ConcurrentHashMap.newKeySet();
                boolean[] checked = {false};
                try {
                    LockKind.holdingEach(client, "held:", holds -> {
                        check(client, holds, reported);
                        checked[0] = true;
                    });
                } catch (LockLostException atClose) {
                    if (!checked[0] || reported.isEmpty()) {
                        throw atClose;
                    }
                }
                PressuredJvm.awaitNoClaims(client, "held:");
                PressuredJvm.useEachKind(client, "held:");
            }
        });
    }

    private static void check(LockClient client, List<Hold> holds, Set<Hold> reported) throws Exception {
        Duration lease = PressuredJvm.leaseOf(client);
        holds.forEach(hold -> hold.onLost(() -> reported.add(hold)));
        // By now a heartbeat has run, and the callbacks are registered.
        Time.throughout(
                lease.dividedBy(4), "the holds are valid", () -> holds.stream().allMatch(Hold::isValid));
        fill();
        // Whatever is valid a lease from now has been renewed. Asking a hold sooner would do the client's work for it.
        Thread.sleep(lease);
        Time.await("the client grants again", () -> grants(client));
        Time.await(
                "each loss is reported",
                () -> holds.stream().allMatch(hold -> reported.contains(hold) || hold.isValid()));
        assertThat(reported).as("holds that were reported lost").noneMatch(Hold::isValid);
        LockKind.holdingEach(client, "new:", fresh -> {
            Thread.sleep(lease);
            PressuredJvm.assertValid(fresh);
        });
    }

    private static boolean grants(LockClient client) throws InterruptedException {
        try {
            return client.lock("probe").call(Time.SLACK, Hold::isValid);
        } catch (LockUnavailableException | LockLostException notYet) {
            return false;
        }
    }

    /** Takes all free memory, down to the smallest array, and goes on taking what other threads let go of. */
    private static void fill() {
        int length = 1 << 16;
        long fullSince = System.nanoTime();
        while (length > 1 || System.nanoTime() - fullSince < FULL_NANOS) {
            try {
                @Nullable Object[] next = new Object[length];
                next[0] = ballast;
                ballast = next;
            } catch (OutOfMemoryError full) {
                if (length > 1) {
                    length /= 16;
                    fullSince = System.nanoTime();
                }
            }
        }
        ballast = null;
    }
}
