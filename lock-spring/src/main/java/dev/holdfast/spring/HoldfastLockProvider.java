package dev.holdfast.spring;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;

/**
 * ShedLock's {@code LockProvider}, on {@link LockClient#runOnce}. {@code lockAtLeastFor} is the at-least period. {@code
 * lockAtMostFor} is not used: a job keeps its lock for as long as it runs, and a dead node's is freed after one lease.
 */
public final class HoldfastLockProvider implements LockProvider {
    private static final System.Logger LOG = System.getLogger(HoldfastLockProvider.class.getName());

    private final LockClient client;

    /** A provider in which a job's name is its lock's name. */
    public HoldfastLockProvider(LockClient client) {
        this.client = client;
    }

    @Override
    public Optional<SimpleLock> lock(LockConfiguration job) {
        return client.runOnce(job.getName(), job.getLockAtLeastFor())
                .tryStart()
                .map(hold -> new Turn(hold, System.nanoTime()));
    }

    /** A job's hold, which an extension may keep past the job's end, until the time {@code keepUntil}. */
    private record Turn(Hold hold, long keepUntil) implements SimpleLock {
        @Override
        public void unlock() {
            long left = keepUntil - System.nanoTime();
            if (left > 0) {
                CompletableFuture.delayedExecutor(left, TimeUnit.NANOSECONDS).execute(this::release);
            } else {
                release();
            }
        }

        @Override
        public Optional<SimpleLock> extend(Duration lockAtMostFor, Duration lockAtLeastFor) {
            return hold.isValid()
                    ? Optional.of(new Turn(hold, System.nanoTime() + lockAtLeastFor.toNanos()))
                    : Optional.empty();
        }

        private void release() {
            try {
                hold.close();
            } catch (LockLostException e) {
                // ShedLock unlocks in a finally block, where throwing would hide the job's own exception.
                LOG.log(Level.DEBUG, "The client has logged this loss, and the job is over", e);
            }
        }
    }
}
