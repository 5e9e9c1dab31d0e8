package dev.holdfast.spring;

import dev.holdfast.LockLostException;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Keeps holds until the thread's transaction ends, and rolls it back if one was lost. */
final class ThreadTransaction extends TransactionHolds implements TransactionSynchronization {
    private static final System.Logger LOG = System.getLogger(ThreadTransaction.class.getName());

    static @Nullable TransactionHolds current() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            return null;
        }
        for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
            if (registered instanceof ThreadTransaction holds) {
                return holds;
            }
        }
        ThreadTransaction holds = new ThreadTransaction();
        TransactionSynchronizationManager.registerSynchronization(holds);
        return holds;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        ensureValid();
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
