package dev.holdfast.local;

/** One blocking call for a lock. The holds that it gets belong to its thread. */
public final class Caller {
    private final Thread thread;
    private final boolean wantsOneName;
    private volatile boolean left;

    /**
     * A call on this thread.
     *
     * @param wantsOneName false for a composite lock, whose parts the engine may close on its own thread
     */
    public Caller(Thread thread, boolean wantsOneName) {
        this.thread = thread;
        this.wantsOneName = wantsOneName;
    }

    /** The call has thrown, so whatever it is granted must be freed. This needs no memory and almost no stack. */
    public void leave() {
        left = true;
    }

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
