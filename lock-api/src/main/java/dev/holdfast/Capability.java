package dev.holdfast;

/** A kind of lock that a backend may lack. Asking for one that it lacks throws {@link LockConfigException}. */
public enum Capability {
    /** {@link LockClient#fairLock}: the store keeps claims in arrival order. */
    FAIR,
    /** {@link LockClient#semaphore}: the store counts permits. */
    SEMAPHORE
}
