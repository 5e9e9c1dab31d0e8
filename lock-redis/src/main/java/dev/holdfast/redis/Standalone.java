package dev.holdfast.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One address, which is taken to be the only primary that there is. */
final class Standalone extends Topology {
    private final Node node;
    private volatile boolean admitted;

    Standalone(Dialer dialer, Options options, Address address) {
        super(dialer);
        node = new Node(dialer, address, (same, info) -> {
            info.require(options, false);
            if (!admitted) {
                info.requirePrimary();
                admitted = true;
            }
        });
    }

    @Override
    Node owner(int slot) {
        return node;
    }

    @Override
    List<Node> primaries() {
        return List.of(node);
    }

    @Override
    CompletableFuture<Boolean> ask() {
        return CompletableFuture.completedFuture(true);
    }

    @Override
    boolean hasWitnesses() {
        return false;
    }
}
