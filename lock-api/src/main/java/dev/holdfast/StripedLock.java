package dev.holdfast;

import java.util.Collection;

/** A fixed number of exclusive locks, named {@code <name>#0} onwards, that stand for any number of keys. */
public interface StripedLock {
    /** The stripe of a key: the CRC-32 of its UTF-8 bytes, unsigned, modulo the number of stripes. It never changes. */
    int indexOf(String key);

    /** The stripe that a hold from this lock has. */
    int indexOf(Hold hold);

    /** The lock of the key's stripe. */
    DistributedLock forKey(String key);

    /** The lock of one stripe. */
    DistributedLock stripe(int index);

    /** Whichever stripe is free first. Each acquire takes a stripe of its own, so it does not re-enter. */
    DistributedLock any();

    /** As {@link #any}, among the given stripes, such as the shards that still have stock. */
    DistributedLock anyOf(Collection<Integer> indexes);
}
