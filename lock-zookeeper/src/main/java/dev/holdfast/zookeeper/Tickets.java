package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * This client's claims by id, within a budget. When a session ends, the server writes the paths of all its ephemeral
 * nodes in one transaction, and one that outgrows {@code jute.maxbuffer} can stop the whole ensemble from restarting.
 */
final class Tickets {
    /** Under the default {@code jute.maxbuffer}, and under half of what the server allows a transaction. */
    static final int MAX_PATH_BYTES = 960_000;

    /** A length, a slash and the sequence. */
    private static final int OVERHEAD = 4 + 1 + 11;

    /** Several stores may borrow one session. */
    private static final Map<ZooKeeper, AtomicInteger> SPENT = Collections.synchronizedMap(new WeakHashMap<>());

    private final Map<String, Ticket> byId = new HashMap<>();
    private final int chrootBytes;

    Tickets(String chroot) {
        this.chrootBytes = chroot.getBytes(UTF_8).length;
    }

    /** Adds a ticket, unless its session is full. The engine's own few claims always fit. */
    boolean add(Ticket ticket) {
        int bytes = chrootBytes
                + ticket.lock().getBytes(UTF_8).length
                + ClaimNode.stem(ticket.claim).length()
                + OVERHEAD;
        AtomicInteger account = account(ticket);
        if (account.addAndGet(bytes) > MAX_PATH_BYTES && !ticket.claim.name().isReserved()) {
            account.addAndGet(-bytes);
            return false;
        }
        ticket.cost = bytes;
        byId.put(ticket.claim.id(), ticket);
        return true;
    }

    private static AtomicInteger account(Ticket ticket) {
        return SPENT.computeIfAbsent(ticket.session().handle(), handle -> new AtomicInteger());
    }

    static Outcome full(Name name) {
        return new Outcome.Failed(new LockConfigException("Cannot claim " + name + ": the claims of this ZooKeeper"
                + " session have reached the limit of " + MAX_PATH_BYTES + " bytes of paths, past which ending it could"
                + " break the servers. Hold fewer locks at once, shorten their names, or use several clients."));
    }

    @Nullable
    Ticket get(String id) {
        return byId.get(id);
    }

    void remove(String id) {
        Ticket ticket = byId.remove(id);
        if (ticket != null) {
            ticket.ended = true;
            account(ticket).addAndGet(-ticket.cost);
        }
    }

    List<Ticket> all() {
        return List.copyOf(byId.values());
    }
}
