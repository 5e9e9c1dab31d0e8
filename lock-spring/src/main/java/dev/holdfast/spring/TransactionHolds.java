package dev.holdfast.spring;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The calls whose bodies have ended inside a caller's transaction. They keep their locks until it ends, or the next
 * holder would read data that is about to change.
 */
class TransactionHolds {
    private final Map<Object, Call> kept = new HashMap<>();
    private boolean ended;

    /** False if the transaction has ended, as it may before asynchronous work does. */
    synchronized boolean keep(Object identity, Call call) {
        if (!ended && kept.putIfAbsent(identity, call) != null) {
            kept.put(call, call);
        }
        return !ended;
    }

    final synchronized @Nullable Call remove(Object identity) {
        return kept.remove(identity);
    }

    final synchronized boolean keepsAny() {
        return !kept.isEmpty();
    }

    final synchronized void ensureValid() {
        kept.values().forEach(Call::ensureValid);
    }

    /** Returns the calls that are now to be released. */
    final synchronized List<Call> end() {
        ended = true;
        List<Call> calls = List.copyOf(kept.values());
        kept.clear();
        return calls;
    }
}
