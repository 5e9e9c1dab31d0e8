package dev.holdfast.spring;

import dev.holdfast.Hold;
import dev.holdfast.spring.call.HoldStack;

/**
 * Gives the body of a {@link Locked} or {@link RunOnce} method its hold. Asynchronous work takes it before the method
 * returns; a {@code Mono} or {@code Flux} also finds it in its Reactor context, under the key {@code Hold.class}.
 */
public final class CurrentHold {
    private CurrentHold() {}

    /**
     * The hold of the innermost such method on this thread. Do not close it.
     *
     * @throws IllegalStateException if there is none
     */
    public static Hold get() {
        Hold hold = HoldStack.innermost();
        if (hold == null) {
            throw new IllegalStateException("This thread is not in a @Locked or @RunOnce method that took its lock."
                    + " Call the method on the injected bean: a call on 'this' does not pass the proxy that locks.");
        }
        return hold;
    }
}
