package dev.holdfast.recipes;

import dev.holdfast.Hold;
import dev.holdfast.local.OpenHold;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The holds that one thread took through {@code asLock()}, innermost first for each lock. One with a {@code maxHold} may
 * never be unlocked, so those that are past it are dropped as the thread takes more.
 */
final class ThreadHolds {
    private static final int FEWEST_TO_SWEEP = 64;

    private final Map<Object, Deque<OpenHold>> stacks = new HashMap<>();
    private int size;
    private int sweepAt = FEWEST_TO_SWEEP;

    boolean isEmpty() {
        return stacks.isEmpty();
    }

    /** Throws if the thread's innermost hold of this lock is lost, unless it was left to expire. */
    void checkInnermost(Object lock) {
        Deque<OpenHold> stack = stacks.get(lock);
        if (stack != null && !stack.element().isValid() && !stack.element().hasReachedMaxHold()) {
            stack.element().ensureValid();
        }
    }

    private static boolean hasExpired(OpenHold hold) {
        // Asking the hold also marks it lost, which is what its thread's next acquire goes by.
        return hold.hasReachedMaxHold() && !hold.isValid();
    }

    void push(Object lock, OpenHold hold) {
        if (size >= sweepAt) {
            stacks.values().forEach(stack -> stack.removeIf(ThreadHolds::hasExpired));
            stacks.values().removeIf(Deque::isEmpty);
            size = stacks.values().stream().mapToInt(Deque::size).sum();
            sweepAt = Math.max(FEWEST_TO_SWEEP, 2 * size);
        }
        stacks.computeIfAbsent(lock, _ -> new ArrayDeque<>(1)).push(hold);
        size++;
    }

    @Nullable
    Hold pop(Object lock) {
        Deque<OpenHold> stack = stacks.get(lock);
        if (stack == null) {
            return null;
        }
        if (stack.size() == 1) {
            stacks.remove(lock);
        }
        size--;
        return stack.pop();
    }
}
