package dev.holdfast.spring.call;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The reactive transactions that begin under one call's lock, which must end before its release.
 *
 * <p>After a cancel Spring rolls back, or finishes its commit, in the background, and signals nothing. The transaction
 * is also hidden from here, in a context that is derived further up the pipeline. But each statement, commit and
 * rollback starts by reading it from there, so the work gets a context whose descendants report those reads.
 */
final class WorkTransactions {
    private static final System.Logger LOG = System.getLogger(WorkTransactions.class.getName());

    private final Call call;
    private final @Nullable ReactiveTransaction callers;

    // Guarded by this.
    private final List<ReactiveTransaction> open = new ArrayList<>();
    private final Set<TransactionContext> contexts = Collections.newSetFromMap(new WeakHashMap<>());
    private boolean workEnded;

    WorkTransactions(Call call, @Nullable ReactiveTransaction callers) {
        this.call = call;
        this.callers = callers;
    }

    Context watch(Context context) {
        return new Watched(context);
    }

    /** Call this when the work has ended, or was told to. It completes when the transactions have too, and never fails. */
    CompletableFuture<Void> end() {
        return CompletableFuture.completedFuture(null)
                .thenCompose(now -> endAll())
                .exceptionally(failure -> {
                    log(failure);
                    return null;
                });
    }

    private void log(Throwable failure) {
        LOG.log(
                Level.WARNING,
                "A transaction of " + GuardedMethod.describe(call.method.method())
                        + " could not be followed to its end, so the release does not wait for it",
                failure);
    }

    private CompletableFuture<Void> endAll() {
        List<ReactiveTransaction> left;
        synchronized (this) {
            // A cancel may be held up on its way, so a transaction that has only begun may not have stirred yet.
            for (TransactionContext context : List.copyOf(contexts)) {
                try {
                    see(context);
                } catch (RuntimeException e) {
                    // The work's thread may be changing that context. The other transactions must still be waited for.
                    log(e);
                }
            }
            workEnded = true;
            left = new ArrayList<>(open);
        }
        left.removeIf(ReactiveTransaction::hasEnded);
        if (callers != null && callers.isSuspended()) {
            left.add(callers);
        }
        return CompletableFuture.allOf(
                left.stream().map(ReactiveTransaction::endSoon).toArray(CompletableFuture<?>[]::new));
    }

    private synchronized void see(TransactionContext context) {
        if (!workEnded) {
            contexts.add(context);
        }
        Set<TransactionSynchronization> registered = context.getSynchronizations();
        if (!contexts.contains(context)
                || registered == null
                || registered.contains(callers)
                || open.stream().anyMatch(registered::contains)) {
            return;
        }
        ReactiveTransaction begun = ReactiveTransaction.in(context);
        if (begun != null) {
            begun.beganUnder(call);
            open.removeIf(ReactiveTransaction::hasEnded);
            open.add(begun);
            if (workEnded) {
                begun.refuseCommit();
            }
        }
    }

    private final class Watched implements Context {
        private final Context values;

        Watched(Context values) {
            this.values = values;
        }

        @Override
        @SuppressWarnings("TypeParameterUnusedInFormals") // The signature is Reactor's.
        public <T> T get(Object key) {
            T value = values.get(key);
            if (value instanceof TransactionContext transaction) {
                see(transaction);
            }
            return value;
        }

        @Override
        public boolean hasKey(Object key) {
            return values.hasKey(key);
        }

        @Override
        public int size() {
            return values.size();
        }

        @Override
        public Stream<Map.Entry<Object, Object>> stream() {
            return values.stream();
        }

        @Override
        public Context put(Object key, Object value) {
            return watch(values.put(key, value));
        }

        @Override
        public Context putAll(ContextView others) {
            return watch(values.putAll(others));
        }

        @Override
        public Context putAllMap(Map<?, ?> others) {
            return watch(values.putAllMap(others));
        }

        @Override
        public Context delete(Object key) {
            return watch(values.delete(key));
        }

        @Override
        public String toString() {
            return values.toString();
        }
    }
}
