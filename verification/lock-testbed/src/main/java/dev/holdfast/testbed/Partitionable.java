package dev.holdfast.testbed;

/** A deployment whose servers can be cut off from each other. */
public interface Partitionable extends Deployment {
    /** Cuts one of the {@link #nodes} off from the other servers. Clients still reach it. */
    void isolate(Node node);

    /** Ends every isolation. */
    void heal();
}
