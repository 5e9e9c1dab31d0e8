package dev.holdfast.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** A lock library on one store. Its clients stay connected from load to load, as an application's would. */
final class Contender implements AutoCloseable {
    /** The lease of peers that do not renew theirs: longer than any hold here. */
    static final Duration PEER_LEASE = Duration.ofMinutes(10);

    enum Role {
        HOLDFAST,
        PEER,
        /** Two bare writes, which are no lock. */
        FLOOR,
        /** Holdfast on one of the two stores that a bridged client uses. */
        UNBRIDGED
    }

    private final String name;
    private final Role role;
    private final Callable<Client> connect;
    private final List<Client> clients = new ArrayList<>();

    Contender(String name, Role role, Callable<Client> connect) {
        this.name = name;
        this.role = role;
        this.connect = connect;
    }

    static Contender peer(String name, Callable<Client> connect) {
        return new Contender(name, Role.PEER, connect);
    }

    static Contender floor(Callable<Client> connect) {
        return new Contender("Floor (two writes)", Role.FLOOR, connect);
    }

    String name() {
        return name;
    }

    Role role() {
        return role;
    }

    boolean enters(Load load) throws Exception {
        return (role != Role.FLOOR || load == Load.SOLO)
                && clients(1).get(0).lockers().keySet().containsAll(load.kinds());
    }

    List<Client> clients(int count) throws Exception {
        while (clients.size() < count) {
            clients.add(connect.call());
        }
        return List.copyOf(clients.subList(0, count));
    }

    @Override
    public void close() {
        clients.forEach(client -> client.disconnect().run());
        clients.clear();
    }
}
