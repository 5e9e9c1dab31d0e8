package dev.holdfast.testbed;

import java.util.List;

/** A running store: one server, or several that work together. */
public interface Deployment extends AutoCloseable {
    /** Returns a Holdfast URL that works as it is, with any credentials. */
    String url();

    /** Returns the servers, running or not, always in the same order. */
    List<Node> nodes();

    /** Returns the server that takes writes now. */
    Node leader();

    /** Ends every server and deletes its data. */
    @Override
    void close();
}
