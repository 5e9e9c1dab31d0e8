package dev.holdfast;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A name's claims, as its store showed them a moment ago. Threads that queue behind their own client's claim are not
 * in the store, and readers of one client that were granted together appear once.
 *
 * @param name the lock's name
 * @param holders the granted claims
 * @param waiters the others, next in turn first
 */
public record LockInfo(String name, List<Claimant> holders, List<Claimant> waiters) {
    /**
     * Who made a claim. For a claim of another library, the texts are empty and the numbers are 0.
     *
     * @param mode {@code exclusive}, {@code shared} or {@code permit/N}
     * @param token the holder's token; 0 for a waiter
     * @param host its machine's name
     * @param pid its process id
     * @param thread the name of the thread that asked
     * @param label the text given to {@link DistributedLock#label}; empty when there is none
     * @param since when it asked, by its own wall clock
     * @param leaseLeft how long the claim lasts without a renewal; null where the store does not say
     */
    public record Claimant(
            String mode,
            long token,
            String host,
            long pid,
            String thread,
            String label,
            @Nullable Instant since,
            @Nullable Duration leaseLeft) {}
}
