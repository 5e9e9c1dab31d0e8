package dev.holdfast;

import java.util.concurrent.locks.ReadWriteLock;

/**
 * Many readers or one writer. A waiting writer stops new readers.
 *
 * <p>A thread that has the write lock may take the read lock and then close the write hold, to downgrade. A thread
 * that has only the read lock gets an {@link IllegalStateException} at once if it asks for the write lock.
 */
public interface DistributedReadWriteLock {
    /** The shared side. */
    DistributedLock read();

    /** The exclusive side: the same lock as {@link LockClient#lock} of this name. */
    DistributedLock write();

    /** A view made of both sides' {@link DistributedLock#asLock}. */
    ReadWriteLock asReadWriteLock();
}
