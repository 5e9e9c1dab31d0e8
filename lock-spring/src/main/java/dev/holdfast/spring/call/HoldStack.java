package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** The holds of the annotated methods whose bodies are running on this thread. */
public final class HoldStack {
    private static final ThreadLocal<@Nullable Frame> INNERMOST = new ThreadLocal<>();

    private HoldStack() {}

    /** The hold of the innermost method, if there is one. */
    public static @Nullable Hold innermost() {
        Frame frame = INNERMOST.get();
        return frame == null ? null : frame.hold();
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
