package dev.holdfast.chaos;

import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Node;

/** A server behind an address that can come to lead to another, as with a load balancer or a DNS name. */
final class RelayedNode implements Node {
    private final FaultProxy relay;
    private Node server;

    RelayedNode(Node server) {
        this.server = server;
        this.relay = FaultProxy.to(server.address());
    }

    /** Sends new connections to {@code next}. Returns the old server, which keeps those that it has. */
    Node moveTo(Node next) {
        Node old = server;
        server = next;
        relay.moveTo(next.address());
        return old;
    }

    /** The server itself, past the relay. */
    Node server() {
        return server;
    }

    @Override
    public int port() {
        return relay.port();
    }

    @Override
    public void kill() {
        server.kill();
    }

    @Override
    public void start() {
        server.start();
    }

    @Override
    public void pause() {
        server.pause();
    }

    @Override
    public void resume() {
        server.resume();
    }

    @Override
    public void close() {
        relay.close();
        server.close();
    }
}
