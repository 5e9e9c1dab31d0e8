package dev.holdfast.recipes;

import dev.holdfast.Hold;
import dev.holdfast.runtime.Scheduler;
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

    private record Entry(Hold hold, Scheduler clock, long endsAt) {
        boolean hasExpired() {
            // Asking the hold also marks it lost, which is what its thread's next acquire goes by.
            return clock.nanoTime() - endsAt >= 0 && !hold.isValid();
        }
    }

    private final Map<Object, Deque<Entry>> stacks = new HashMap<>();
    private int size;
    private int sweepAt = FEWEST_TO_SWEEP;

    boolean isEmpty() {
        return stacks.isEmpty();
    }

    /** Throws if the thread's innermost hold of this lock is lost, unless it was left to expire. */
    void checkInnermost(Object lock) {
        Deque<Entry> stack = stacks.get(lock);
        if (stack != null && !stack.element().hasExpired()) {
            stack.element().hold().ensureValid();
        }
    }

    void push(Object lock, Hold hold, Scheduler clock, long maxHoldNanos) {
        if (size >= sweepAt) {
            stacks.values().forEach(stack -> stack.removeIf(Entry::hasExpired));
            stacks.values().removeIf(Deque::isEmpty);
            size = stacks.values().stream().mapToInt(Deque::size).sum();
            sweepAt = Math.max(FEWEST_TO_SWEEP, 2 * size);
        }
        Deque<Entry> stack = stacks.computeIfAbsent(lock, _ -> new ArrayDeque<>(1));
        Entry outer = stack.peek();
        // A re-entry ends with the hold that it enters.
        long endsAt = outer != null && outer.hold().token() == hold.token()
                ? outer.endsAt()
                : clock.nanoTime() + maxHoldNanos;
        stack.push(new Entry(hold, clock, endsAt));
        size++;
    }

    @Nullable
    Hold pop(Object lock) {
        Deque<Entry> stack = stacks.get(lock);
        if (stack == null) {
            return null;
        }
        if (stack.size() == 1) {
            stacks.remove(lock);
        }
        size--;
        return stack.pop().hold();
    }
}
