package dev.holdfast.spring;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.RunOnce;
import java.lang.System.Logger.Level;
import java.util.Optional;
import net.javacrumbs.shedlock.core.AbstractSimpleLock;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.SimpleLock;

/**
 * ShedLock's {@code LockProvider}, on {@link LockClient#runOnce}. {@code lockAtLeastFor} is the at-least period. {@code
 * lockAtMostFor} is not used: a job keeps its lock for as long as it runs, and a dead node's is freed after one lease.
 */
public final class HoldfastLockProvider implements ExtensibleLockProvider {
    private static final System.Logger LOG = System.getLogger(HoldfastLockProvider.class.getName());

    private final LockClient client;

    /** A provider in which a job's name is its lock's name. */
    public HoldfastLockProvider(LockClient client) {
        this.client = client;
    }

    @Override
    public Optional<SimpleLock> lock(LockConfiguration job) {
        return runOnce(job).tryStart().map(hold -> new JobLock(job, hold));
    }

    private RunOnce runOnce(LockConfiguration job) {
        return client.runOnce(job.getName(), job.getLockAtLeastFor());
    }

    /** A running job's hold. ShedLock's base class refuses a lock that was already unlocked or extended. */
    private final class JobLock extends AbstractSimpleLock {
        private final Hold hold;

        JobLock(LockConfiguration job, Hold hold) {
            super(job);
            this.hold = hold;
        }

        @Override
        protected void doUnlock() {
            try {
                hold.close();
            } catch (LockLostException e) {
                // ShedLock unlocks in a finally block, where throwing would hide the job's own exception.
                LOG.log(Level.DEBUG, "The client has logged this loss, and the job is over", e);
            }
        }

        @Override
        protected Optional<SimpleLock> doExtend(LockConfiguration job) {
            if (runOnce(job).extend(hold)) {
                return Optional.of(new JobLock(job, hold));
            }
            doUnlock(); // the caller may not unlock a lock that it has tried to extend
            return Optional.empty();
        }
    }
}
