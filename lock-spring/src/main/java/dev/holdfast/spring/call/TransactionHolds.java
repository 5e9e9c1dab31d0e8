package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The calls whose bodies have ended inside a caller's transaction. They keep their locks until it ends, or the next
 * holder would read data that is about to change.
 */
class TransactionHolds {
    private final Map<Object, Call> kept = new HashMap<>();
    private boolean ended;

    /** The calls whose bodies started in this transaction, by their holds. A future among them may still be running. */
    private final IdentityHashMap<Hold, Call> joined = new IdentityHashMap<>();

    /** Makes the commit depend on the call's hold. */
    final synchronized void join(Call call) {
        if (!ended) {
            joined.putIfAbsent(Objects.requireNonNull(call.hold), call);
        }
    }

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
        for (Call call : joined.values()) {
            try {
                call.ensureValid();
            } catch (LockLostException loss) {
                throw call.reported(loss);
            }
        }
    }

    /** Notes that this transaction has committed its writes. */
    final synchronized void committed() {
        joined.values().forEach(Call::committed);
    }

    /** Returns the calls that are now to be released. */
    final synchronized List<Call> end() {
        ended = true;
        List<Call> calls = List.copyOf(kept.values());
        kept.clear();
        joined.clear();
        return calls;
    }
}
