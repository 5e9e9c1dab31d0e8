package dev.holdfast.spring.call;

import dev.holdfast.LockLostException;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Keeps holds until the thread's transaction ends, and rolls it back if one was lost. */
final class ThreadTransaction extends TransactionHolds implements TransactionSynchronization {
    private static final System.Logger LOG = System.getLogger(ThreadTransaction.class.getName());

    /** The holds of this thread's transaction, if it has one. */
    static @Nullable TransactionHolds current() {
        ThreadTransaction holds = ifJoined();
        if (holds == null && isActive()) {
            holds = new ThreadTransaction();
            TransactionSynchronizationManager.registerSynchronization(holds);
        }
        return holds;
    }

    /** As {@link #current}, but null if no annotated method has been called in the transaction. */
    static @Nullable ThreadTransaction ifJoined() {
        if (isActive()) {
            for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
                if (registered instanceof ThreadTransaction holds) {
                    return holds;
                }
            }
        }
        return null;
    }

    private static boolean isActive() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        ensureValid();
        if (!readOnly) {
            // Registered last, because Spring skips the callbacks that follow one which throws.
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    committed();
                    ensureValid();
                }
            });
        }
    }

    @Override
    public void afterCompletion(int status) {
        for (Call call : end()) {
            try {
                call.release();
            } catch (LockLostException e) {
                LOG.log(Level.DEBUG, "The client has logged this loss, and the transaction is over", e);
            }
        }
    }
}
