package dev.holdfast.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method under a lock. {@link CurrentHold} gives the body its hold.
 *
 * <p>With {@code @Transactional} the order is lock, begin, commit or roll back, unlock. Inside the caller's transaction,
 * the release waits for that transaction to end. For a {@code CompletableFuture}, {@code CompletionStage}, {@code Mono}
 * or {@code Flux} the lock lasts until that ends, and does not re-enter. If the hold is lost, the call ends with {@link
 * dev.holdfast.LockLostException}, or with {@link LockLostAfterCommitException} if a transaction under it committed.
 * Hibernate entities that the thread read before the grant are brought up to date before the body runs.
 *
 * <p>A method may have several of these annotations: repeated, composed or inherited. It takes all their locks, in the
 * order of their names.
 *
 * <p>After a cancel, a started future runs on under its lock. So does a started {@code Mono}, for up to 5 minutes. A
 * {@code Flux}, or a {@code Mono} in the caller's reactive transaction, is cancelled at once: the release then waits for
 * reactive transactions, but not for a blocking call on another thread.
 *
 * <p>A proxy takes the lock, so a call on {@code this} is not locked. A private, static or final method fails at
 * start-up, as does a mistake in an attribute. The texts may use {@code ${property}} placeholders.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Repeatable(Locked.List.class)
public @interface Locked {
    /**
     * The lock's name, as a SpEL expression over the parameters, such as {@code 'order:' + #id}. A collection of names
     * takes them all, exclusively. A part that is null or empty, or whose text can differ between nodes, fails the call
     * before the body runs.
     */
    String value();

    /** How long to wait, such as {@code 500ms} or {@code PT10S}. {@code 0} makes one attempt. */
    String waitFor() default "3s";

    /** The kind of lock. */
    Kind kind() default Kind.EXCLUSIVE;

    /** How many may hold a {@link Kind#SEMAPHORE} at once. Other kinds have no permits. */
    int permits() default 0;

    /** What happens when a rival outlasts the wait. An outage always throws. */
    OnBusy onBusy() default OnBusy.THROW;

    /** The age at which the hold is lost and released. By default it renews for as long as the body runs. */
    String maxHold() default "";

    /** Holds repeated annotations. The compiler writes it. */
    @Documented
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
    @interface List {
        /** The annotations. */
        Locked[] value();
    }

    /** The kinds of lock. */
    enum Kind {
        /** One holder. */
        EXCLUSIVE,
        /** One holder, in the order of arrival. */
        FAIR,
        /** Many readers, while there is no writer. */
        READ,
        /** The same lock as {@link #EXCLUSIVE}. */
        WRITE,
        /** Up to {@link Locked#permits} holders. */
        SEMAPHORE
    }

    /** What a call does when the lock is busy. */
    enum OnBusy {
        /** Throws {@link dev.holdfast.LockTimeoutException}. */
        THROW,
        /** Leaves the body out, and returns false, an empty {@code Optional} or publisher, or else null. */
        SKIP
    }
}
