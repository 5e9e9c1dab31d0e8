package dev.holdfast.tck.chaos;

import java.util.Random;

/**
 * One thing that can go wrong.
 *
 * @param name what the history and the counts call it
 * @param leases how long it must last to have its effect
 * @param action how to make it
 */
public record Fault(String name, double leases, Action action) {
    /** Makes a fault. */
    @FunctionalInterface
    public interface Action {
        /**
         * Starts the fault, and returns what ends it.
         *
         * @param seat a worker that no other fault touches meanwhile
         * @param random seeded, for any choice that is left
         */
        AutoCloseable start(Seat seat, Random random) throws Exception;
    }
}
