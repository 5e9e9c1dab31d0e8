package dev.holdfast.chaos;

import dev.holdfast.LockClient;
import dev.holdfast.tck.chaos.Fault;
import dev.holdfast.tck.chaos.Seat;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.SingleServer;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** A deployment of servers that know nothing of each other, each behind an address that can be given a new server. */
final class Replaceable implements Deployment {
    /** Above what the old server can still grant between the operator's look at the tokens and the move. */
    private static final long TOKEN_MARGIN = 1_000_000_000;

    private final List<RelayedNode> nodes;
    private final Supplier<SingleServer> spare;
    private final String url;

    /** Takes over a running deployment's servers. */
    Replaceable(Deployment first, Supplier<SingleServer> spare) {
        this.nodes = first.nodes().stream().map(RelayedNode::new).toList();
        this.spare = spare;
        this.url = Servers.withAddresses(
                first.url(),
                address -> nodes.stream()
                        .filter(node -> node.server().address().equals(address))
                        .findFirst()
                        .orElseThrow()
                        .address());
    }

    static Replaceable start(Supplier<SingleServer> server) {
        return new Replaceable(server.get(), server);
    }

    List<Fault> faults() {
        return List.of(new Fault(Servers.REPLACE, 0, this::replace), new Fault(Servers.MOVE, 2, this::move));
    }

    private AutoCloseable replace(Seat seat, Random random) {
        RelayedNode node = nodes.get(random.nextInt(nodes.size()));
        node.moveTo(prepare(seat).leader()).close();
        return () -> {};
    }

    /**
     * One worker reaches the new server at once, and the others keep their connections to the old one. An old Redis goes
     * on answering them. Any other store must be stopped when its address moves, so it is frozen.
     */
    private AutoCloseable move(Seat seat, Random random) {
        RelayedNode node = nodes.get(random.nextInt(nodes.size()));
        SingleServer next = prepare(seat);
        if (!(next instanceof RedisServer)) {
            node.pause();
        }
        Node old = node.moveTo(next.leader());
        seat.resetConnections();
        return () -> {
            old.resume();
            old.close();
        };
    }

    /** Starts an empty server. Only Redis's tokens survive that, so on the others an operator first raises them. */
    private SingleServer prepare(Seat seat) {
        SingleServer next = spare.get();
        try {
            if (!(next instanceof RedisServer)) {
                LockClient.builder()
                        .url(next.url())
                        .set("holdfast.timeout", "30s")
                        .raiseTokens("default", seat.history().highestToken() + TOKEN_MARGIN);
            }
            return next;
        } catch (RuntimeException e) {
            next.close();
            throw e;
        }
    }

    @Override
    public String url() {
        return url;
    }

    @Override
    public List<Node> nodes() {
        return List.copyOf(nodes);
    }

    @Override
    public Node leader() {
        return nodes.getFirst();
    }

    @Override
    public void close() {
        nodes.forEach(Node::close);
    }
}
