package dev.holdfast.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Keeps holds until the subscriber's transaction ends, and rolls it back if one was lost. */
final class ReactiveTransaction extends TransactionHolds implements TransactionSynchronization {

    static @Nullable TransactionHolds current(ContextView subscriber) {
        if (!subscriber.hasKey(TransactionContext.class)) {
            return null;
        }
        TransactionContext context = subscriber.get(TransactionContext.class);
        TransactionSynchronizationManager transaction = new TransactionSynchronizationManager(context);
        // Branches of one pipeline may subscribe at once, and the context is not thread-safe.
        synchronized (context) {
            if (!transaction.isActualTransactionActive() || !transaction.isSynchronizationActive()) {
                return null;
            }
            for (TransactionSynchronization registered : transaction.getSynchronizations()) {
                if (registered instanceof ReactiveTransaction holds) {
                    return holds;
                }
            }
            ReactiveTransaction holds = new ReactiveTransaction();
            transaction.registerSynchronization(holds);
            return holds;
        }
    }

    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
        return Mono.fromRunnable(this::ensureValid);
    }

    @Override
    public Mono<Void> afterCompletion(int status) {
        return Mono.defer(() -> Mono.when(end().stream()
                .map(call -> Mono.fromFuture(call.releaseAsync(), true).onErrorComplete())
                .toList()));
    }
}
