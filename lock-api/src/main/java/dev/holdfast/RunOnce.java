package dev.holdfast;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/**
 * Of many nodes that fire one job, lets one run it. The others skip it while it runs, and for the at-least period from
 * its start, even if the runner fails or crashes. An outage throws {@link LockUnavailableException}: it is not a skip.
 */
public interface RunOnce {
    /** Runs {@code job} if it is this node's turn, and says whether it was. */
    <E extends Exception> boolean run(Job<E> job) throws E;

    /** As {@link #run}, for a job that lasts until its stage ends. */
    CompletableFuture<Boolean> runAsync(Function<? super Hold, ? extends CompletionStage<?>> job);

    /** Takes the turn if it is free. The hold belongs to no thread; close it when the job ends. */
    Optional<Hold> tryStart();

    /**
     * Replaces the running job's period with this recipe's, counted from now. A period of zero removes it.
     *
     * @param turn the job's hold, from any {@code runOnce} of the same name
     * @return false if the hold is no longer valid
     */
    boolean extend(Hold turn);

    /**
     * A scheduled job.
     *
     * @param <E> what it may throw
     */
    @FunctionalInterface
    interface Job<E extends Exception> {
        /** Does the work. The caller closes {@code hold}. */
        void run(Hold hold) throws E;
    }
}
