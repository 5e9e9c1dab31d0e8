package dev.holdfast.recipes;

import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;

/**
 * The two sides of one name.
 *
 * @param read the shared side
 * @param write the exclusive side
 */
public record ReadWritePair(DistributedLock read, DistributedLock write) implements DistributedReadWriteLock {
    private record View(Lock readLock, Lock writeLock) implements ReadWriteLock {}

    @Override
    public ReadWriteLock asReadWriteLock() {
        return new View(read.asLock(), write.asLock());
    }
}
