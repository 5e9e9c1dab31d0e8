package dev.holdfast.spi;

import dev.holdfast.BackendInfo;

/**
 * Opens one kind of store. It is found by {@link java.util.ServiceLoader}, so it is made even when it is not used: keep
 * it free of state, and load the store's client library only in {@link #open}.
 */
public interface Backend {
    /** The schemes that select this backend, and what it promises. */
    BackendInfo info();

    /** Whether {@link #open} can work over this connection of the application's. */
    default boolean accepts(Object connection) {
        return false;
    }

    /**
     * Connects and checks the server. It blocks, for about {@link StoreConfig#timeout} at most if the server does not
     * answer, and leaves nothing open when it throws. No exception or cause may show a secret.
     *
     * @throws dev.holdfast.LockConfigException for bad options or credentials, or a server that is unsafe to lock on
     * @throws dev.holdfast.LockUnavailableException if the server cannot be reached. The engine then tries once more
     */
    LockStore open(StoreConfig config, LockStore.Listener listener);
}
