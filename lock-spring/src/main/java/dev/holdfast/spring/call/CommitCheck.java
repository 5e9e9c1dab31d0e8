package dev.holdfast.spring.call;

import dev.holdfast.spring.jpa.ThreadSessions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/**
 * Makes each transaction manager roll back a transaction whose hold has been lost, and tell the running calls of each
 * commit. A listener bean would reach only the managers that Boot itself configures.
 */
public final class CommitCheck implements BeanPostProcessor, PriorityOrdered {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof AbstractPlatformTransactionManager manager) {
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(new Listener());
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    private static final class Listener implements TransactionExecutionListener {
        @Override
        public void beforeCommit(TransactionExecution transaction) {
            ThreadTransaction joined = ThreadTransaction.ifJoined();
            if (joined == null && !HoldStack.isPresent()) {
                return;
            }
            // The commit would flush by itself, after the check, and a flush can wait for a row for any length of time.
            if (transaction instanceof TransactionStatus status
                    && writes(transaction)
                    && !status.isRollbackOnly()
                    && !ThreadSessions.flushManually()) {
                status.flush();
            }
            HoldStack.ensureAllValid();
            if (joined != null) {
                joined.ensureValid();
            }
        }

        /** A commit that failed here has an unknown outcome, so it counts too. */
        @Override
        public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
            Call call = HoldStack.call();
            if (call != null && writes(transaction)) {
                call.committed();
            }
        }

        /** Releasing a savepoint commits nothing. */
        private static boolean writes(TransactionExecution transaction) {
            return transaction.isNewTransaction() && !transaction.isReadOnly();
        }
    }
}
