package dev.holdfast.testbed;

import java.util.List;

/** A deployment of one node. */
public abstract class SingleServer implements Deployment {
    private final Node node;

    /** Starts the node, and closes it if that fails. */
    protected SingleServer(Node node) {
        this.node = node;
        try {
            node.start();
        } catch (RuntimeException e) {
            node.close();
            throw e;
        }
    }

    /** Returns the port on 127.0.0.1. */
    public final int port() {
        return node.port();
    }

    /** Returns {@code 127.0.0.1:port}. */
    public final String address() {
        return node.address();
    }

    @Override
    public final List<Node> nodes() {
        return List.of(node);
    }

    @Override
    public final Node leader() {
        return node;
    }

    @Override
    public final void close() {
        node.close();
    }
}
