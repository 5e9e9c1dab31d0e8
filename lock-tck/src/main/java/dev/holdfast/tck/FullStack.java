package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * A child JVM in which a thread takes and closes each kind of lock at the end of its stack. It tries again with one more
 * frame to spare each time, so the stack overflows at every depth that the call reaches. The thread lives on, as a pool's
 * would, while the main thread has a hold of each kind.
 */
final class FullStack {
    private static final int STACK_BYTES = 256 << 10;
    private static final int MOST_ATTEMPTS = 5000;

    private final LockClient client;
    private final LockKind kind;

    /** Each attempt has a name of its own, so that it never waits for an earlier one to be cleared up. */
    private final String[] names;

    private int attempts;

    private FullStack(LockClient client, LockKind kind) {
        this.client = client;
        this.kind = kind;
        this.names = IntStream.range(0, MOST_ATTEMPTS)
                .mapToObj(i -> "deep:" + kind + ":" + i + ":")
                .toArray(String[]::new);
    }

    public static void main(String[] args) {
        PressuredJvm.run(builder -> {
            try (LockClient client = builder.build()) {
                LockKind.holdingEach(client, "other:", holds -> check(client, holds));
            }
        });
    }

    private static void check(LockClient client, List<Hold> holds) throws Exception {
        CompletableFuture<Boolean> overflowed = new CompletableFuture<>();
        CompletableFuture<Boolean> checked = new CompletableFuture<>();
        Thread.ofPlatform().daemon().stackSize(STACK_BYTES).start(() -> {
            try {
                overflowEachKind(client);
                overflowed.complete(true);
                checked.join();
            } catch (Throwable failure) {
                overflowed.completeExceptionally(failure);
            }
        });
        Time.get(overflowed, Time.PATIENCE.multipliedBy(3));
        PressuredJvm.awaitNoClaims(client, "deep:");
        PressuredJvm.useEachKind(client, "after:");
        PressuredJvm.assertValid(holds);
        checked.complete(true);
    }

    private static void overflowEachKind(LockClient client) throws Exception {
        // A class whose initialiser overflows the stack is unusable for good, which no library can help.
        PressuredJvm.useEachKind(client, "deep:");
        for (LockKind kind : LockKind.of(client)) {
            FullStack stack = new FullStack(client, kind);
            stack.descend();
            assertThat(stack.attempts).as("attempts at %s", kind).isGreaterThan(1);
        }
        assertThatThrownBy(() -> reenterForEver(client.lock("deep:again"))).isInstanceOf(StackOverflowError.class);
        PressuredJvm.useEachKind(client, "deep:");
    }

    private static boolean reenterForEver(DistributedLock lock) throws InterruptedException {
        return lock.call(Time.PATIENCE, hold -> reenterForEver(lock));
    }

    @SuppressWarnings("InfiniteRecursion")
    private void descend() throws Exception {
        try {
            descend();
        } catch (StackOverflowError below) {
            attempt();
        }
    }

    private void attempt() throws Exception {
        try {
            kind.holding(client, names[attempts++], Hold::ensureValid);
        } catch (IllegalArgumentException | InternalError e) {
            // A try-with-resources can be handed the same error twice, and the JDK wraps one that it meets while
            // linking.
            throw e.getCause() instanceof StackOverflowError overflow ? overflow : new AssertionError(e);
        }
    }
}
