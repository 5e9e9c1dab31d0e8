package dev.holdfast.tck.chaos;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A running store, as a chaos run sees it. */
public interface Target {
    /** A client's configuration, with {@code holdfast.url}, and with every safety setting on. */
    Map<String, String> keys();

    /** Each {@code host:port} that a client may connect to. */
    List<String> endpoints();

    /** As {@link #keys}, for a client that reaches each endpoint through its proxy alone. */
    Map<String, String> keysThrough(Map<String, String> proxyByEndpoint);

    /** How long after its lease the store may keep a dead client's claim. */
    Duration expiryStep();

    /** What can be done to the servers. The run makes one of these at a time. */
    List<Fault> serverFaults();

    /** Whether every round is to have one of the {@link #serverFaults}, so that a short run meets them all. */
    default boolean faultsServersInEveryRound() {
        return false;
    }
}
