package dev.holdfast.testbed;

/** One server of a {@link Deployment}. Each method returns once it has taken effect. */
public interface Node extends AutoCloseable {
    /** Returns the port on 127.0.0.1 that clients use. It never changes. */
    int port();

    /** Ends the server at once, as a crash would, and keeps its data. Does nothing if it is not running. */
    void kill();

    /** Starts the server on the same port and data, and waits until it serves. Does nothing if it is running. */
    void start();

    /** Freezes the server: its connections stay open, and nothing answers. */
    void pause();

    /** Lets a paused server go on. */
    void resume();

    /** Ends the server for good, and deletes its data. */
    @Override
    void close();

    /** Returns {@code 127.0.0.1:port}. */
    default String address() {
        return "127.0.0.1:" + port();
    }
}
