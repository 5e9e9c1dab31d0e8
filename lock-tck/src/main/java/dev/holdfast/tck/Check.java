package dev.holdfast.tck;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a static method that takes a {@link Trial} and checks one rule. Its class is listed in {@link Case}. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@interface Check {
    Rule rule();

    Stage stage() default Stage.BASIC;

    /** What a check costs, which decides the company it runs in. */
    enum Stage {
        /** A few round trips. */
        BASIC(0, 6),
        /** Keeps the processor busy, so it stays away from those that time anything. */
        LOAD(1, 2),
        /** Mostly waits for leases. */
        WAITING(2, Integer.MAX_VALUE),
        /** Uses {@link Trial#victim}. All of these share one kill. */
        CRASH(2, Integer.MAX_VALUE),
        /** Uses {@link Trial#sleeper}. All of these share one pause. */
        PAUSE(2, Integer.MAX_VALUE),
        /** Measures the whole JVM. */
        ALONE(3, 1),
        /** Runs only under the tag {@code long}. */
        FULL_SIZE(4, 1);

        final int round;
        final int atOnce;

        Stage(int round, int atOnce) {
            this.round = round;
            this.atOnce = atOnce;
        }
    }
}
