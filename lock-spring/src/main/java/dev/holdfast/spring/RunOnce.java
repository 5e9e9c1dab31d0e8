package dev.holdfast.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Of the nodes that fire a {@code @Scheduled} method, lets one run it. The others skip it, as {@link
 * Locked.OnBusy#SKIP} does; an outage throws. The hold renews for as long as the job runs. Proxies, transactions,
 * asynchronous work and {@link CurrentHold} are as for {@link Locked}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface RunOnce {
    /**
     * The job's name: plain text, which may use {@code ${property}} placeholders. One that looks like an expression fails
     * at start-up.
     */
    String name();

    /**
     * Makes one job for each value of this expression, such as {@code #tenant}, named {@code name:value}. It is written
     * as {@link Locked#value} is.
     */
    String key() default "";

    /**
     * How long after a run starts no node starts another, such as {@code 30s}. Make it longer than the nodes' clocks
     * differ, and shorter than the schedule's period.
     */
    String atLeast();
}
