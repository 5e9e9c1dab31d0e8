package dev.holdfast.spring;

import dev.holdfast.Hold;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/**
 * Gives the body of a {@link Locked} or {@link RunOnce} method its hold. Asynchronous work takes it before the method
 * returns; a {@code Mono} or {@code Flux} also finds it in its Reactor context, under the key {@code Hold.class}.
 */
public final class CurrentHold {
    private static final ThreadLocal<@Nullable Frame> INNERMOST = new ThreadLocal<>();

    private CurrentHold() {}

    /**
     * The hold of the innermost such method on this thread. Do not close it.
     *
     * @throws IllegalStateException if there is none
     */
    public static Hold get() {
        Frame frame = INNERMOST.get();
        if (frame == null) {
            throw new IllegalStateException("This thread is not in a @Locked or @RunOnce method that took its lock."
                    + " Call the method on the injected bean: a call on 'this' does not pass the proxy that locks.");
        }
        return frame.hold();
    }

    static boolean isPresent() {
        return INNERMOST.get() != null;
    }

    /** The innermost call whose body is running on this thread. */
    static @Nullable Call call() {
        Frame frame = INNERMOST.get();
        return frame == null ? null : frame.call();
    }

    /** Whether an enclosing method already runs under the same grants. */
    static boolean covers(Hold inner) {
        for (Frame frame = INNERMOST.get(); frame != null; frame = frame.outer()) {
            if (frame.hold().tokens().entrySet().containsAll(inner.tokens().entrySet())) {
                return true;
            }
        }
        return false;
    }

    static void ensureAllValid() {
        for (Frame frame = INNERMOST.get(); frame != null; frame = frame.outer()) {
            frame.hold().ensureValid();
        }
    }

    /** A new grant must not hide the loss of an enclosing method's, which the client allows between fixed leases. */
    static void ensureNotReplacedBy(Hold inner) {
        for (Frame frame = INNERMOST.get(); frame != null; frame = frame.outer()) {
            Hold outer = frame.hold();
            if (!outer.isValid()
                    && !Collections.disjoint(
                            outer.tokens().keySet(), inner.tokens().keySet())) {
                outer.ensureValid();
            }
        }
    }

    static @Nullable Object with(Call call, Hold hold, Body body) throws Throwable {
        Frame outer = INNERMOST.get();
        INNERMOST.set(new Frame(call, hold, outer));
        try {
            return body.run();
        } finally {
            INNERMOST.set(outer);
        }
    }

    interface Body {
        @Nullable
        Object run() throws Throwable;
    }

    private record Frame(Call call, Hold hold, @Nullable Frame outer) {}
}
