package dev.holdfast.local;

import org.jspecify.annotations.Nullable;

/** One call for a lock. The holds that a blocking call gets belong to its thread. */
public final class Caller {
    private final @Nullable Thread thread;
    private final boolean wantsOneName;
    private volatile boolean left;

    /**
     * A blocking call on this thread, or with null, a call whose hold belongs to no thread.
     *
     * @param wantsOneName false for a composite lock, whose parts the engine may close on its own thread
     */
    public Caller(@Nullable Thread thread, boolean wantsOneName) {
        this.thread = thread;
        this.wantsOneName = wantsOneName;
    }

    /** A call whose hold any thread may close, and none re-enters. */
    public static Caller withoutThread() {
        return new Caller(null, false);
    }

    /** Whether it is a blocking call, which may re-enter its thread's holds. */
    public boolean hasThread() {
        return thread != null;
    }

    /** The call has thrown, so whatever it is granted must be freed. This needs no memory and almost no stack. */
    public void leave() {
        left = true;
    }

    @Nullable
    Thread thread() {
        return thread;
    }

    boolean wantsOneName() {
        return wantsOneName;
    }

    boolean hasLeft() {
        return left;
    }
}
