package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.Op;
import org.jspecify.annotations.Nullable;

/** This client's claims through their lives: turns requests into {@link Writes} and looks, and is the heartbeat. */
final class Claims {
    private final StoreConfig config;
    private final String ownIds;
    private final String chroot;
    private final Tickets tickets;
    private final Parents parents = new Parents();
    private final Lines lines;
    private final Writes writes;

    Claims(StoreConfig config, Serial serial, LockStore.Listener listener, String chroot) {
        this.config = config;
        this.ownIds = config.clientId() + ".";
        this.chroot = chroot;
        this.tickets = new Tickets(chroot);
        this.lines = new Lines(serial, tickets, listener, config.connection() == null);
        this.writes = new Writes(tickets, parents, lines);
    }

    CompletableFuture<List<Outcome>> apply(Tree tree, List<Request> batch) {
        List<Writes.Step> steps = new ArrayList<>(batch.size());
        List<CompletableFuture<Outcome>> answers = new ArrayList<>(batch.size());
        for (Request request : batch) {
            Claim claim = request.claim();
            Ticket ticket = tickets.get(claim.id());
            answers.add(
                    switch (request.action()) {
                        case ENQUEUE -> ticket == null ? enqueue(tree, claim, true, steps) : check(ticket);
                        case TRY -> ticket == null ? attempt(tree, claim, steps) : check(ticket);
                        case CHECK -> check(ticket);
                        case UPDATE -> update(ticket, claim, steps);
                        case RELEASE -> release(tree, ticket, claim, steps);
                    });
        }
        steps.sort(Comparator.comparing(step -> !(step instanceof Writes.Release)));
        writes.send(tree, steps);
        return Batches.all(answers);
    }

    private CompletableFuture<Outcome> enqueue(Tree tree, Claim claim, boolean waits, List<Writes.Step> steps) {
        Ticket ticket = new Ticket(tree, claim);
        return tickets.add(ticket)
                ? add(writes.new Enqueue(ticket, waits), steps)
                : completedFuture(Tickets.full(claim.name()));
    }

    /** Where a rival is likely, a look finds it with no write. */
    private CompletableFuture<Outcome> attempt(Tree tree, Claim claim, List<Writes.Step> steps) {
        Ticket ticket = new Ticket(tree, claim);
        boolean releasing = steps.stream().anyMatch(step -> step.ticket.lock().equals(ticket.lock()));
        if (releasing || !claim.mode().isExclusive() || !parents.exists(ticket.lock())) {
            return enqueue(tree, claim, false, steps);
        }
        if (!tickets.add(ticket)) {
            return completedFuture(Tickets.full(claim.name()));
        }
        tree.session().sync();
        return answer(tree.queue(ticket.lock()).thenCompose(queue -> {
            if (queue.isEmpty() && !ticket.ended) {
                return alone(tree, writes.new Enqueue(ticket, false));
            }
            parents.found(tree, claim.name(), ticket.lock());
            tickets.remove(claim.id());
            return completedFuture(Outcome.GONE);
        }));
    }

    private CompletableFuture<Outcome> check(@Nullable Ticket ticket) {
        if (ticket == null || !ticket.isLive() || ticket.zxid == 0) {
            return completedFuture(notLive(ticket));
        }
        CompletableFuture<Outcome> answer = new CompletableFuture<>();
        lines.of(ticket).check(ticket, answer);
        return answer;
    }

    private CompletableFuture<Outcome> update(@Nullable Ticket ticket, Claim claim, List<Writes.Step> steps) {
        if (ticket == null || !ticket.isLive()) {
            return completedFuture(notLive(ticket));
        }
        ticket.claim = claim;
        return add(writes.new Update(ticket), steps);
    }

    private Outcome notLive(@Nullable Ticket ticket) {
        return ticket == null || ticket.ended || !ticket.session().isAlive()
                ? Outcome.GONE
                : Lines.failed(new LockUnavailableException(
                        "ZooKeeper at " + config + " has not confirmed the claim on " + ticket.claim.name()));
    }

    private CompletableFuture<Outcome> release(
            Tree tree, @Nullable Ticket known, Claim claim, List<Writes.Step> steps) {
        Ticket ticket = known == null ? new Ticket(tree, claim) : known;
        ticket.ended = true;
        lines.leave(ticket);
        if (ticket.node != null) {
            return add(writes.new Release(ticket), steps);
        }
        if (known == null && claim.id().startsWith(ownIds)) {
            return completedFuture(Outcome.GONE);
        }
        // Another client's claim, or one whose outcome is unknown: look for its id.
        return answer(tree.barrier()
                .thenCompose(now -> tree.queue(ticket.lock()))
                .thenCompose(queue -> {
                    for (ClaimNode node : queue) {
                        if (node.id().equals(claim.id())) {
                            ticket.node = node.name();
                            return alone(tree, writes.new Release(ticket));
                        }
                    }
                    tickets.remove(claim.id());
                    return completedFuture(Outcome.GONE);
                }));
    }

    /** One write proves the session, and one read compares all its nodes with the tickets. */
    CompletableFuture<List<Outcome>> renew(Tree tree, List<Claim> claims) {
        return tree.barrier().thenCompose(now -> tree.session().ephemerals()).thenApply(reply -> {
            Set<String> stored = new HashSet<>();
            Futures.inBackground(removeStrays(tree, reply.get(), stored));
            List<Outcome> outcomes = new ArrayList<>(claims.size());
            for (Claim claim : claims) {
                Ticket ticket = tickets.get(claim.id());
                if (ticket == null || !ticket.isLive()) {
                    outcomes.add(notLive(ticket));
                } else if (stored.contains(claim.id())) {
                    ticket.shrink();
                    outcomes.add(ticket.kept());
                } else {
                    lines.leave(ticket);
                    tickets.remove(claim.id());
                    parents.found(tree, claim.name(), ticket.lock());
                    outcomes.add(Outcome.GONE);
                }
            }
            removeOrphans(tree);
            parents.removeIdle();
            return outcomes;
        });
    }

    /** Deletes our nodes that have no ticket, having landed after their release, and collects the ids of the rest. */
    private CompletableFuture<?> removeStrays(Tree tree, List<String> paths, Set<String> stored) {
        List<String> strays = new ArrayList<>();
        for (String path : paths) {
            ClaimNode node = ClaimNode.parse(Layout.lastPart(path));
            if (node != null && tickets.get(node.id()) != null) {
                stored.add(node.id());
            } else if (node != null && node.id().startsWith(ownIds)) {
                strays.add(path.substring(chroot.length()));
            }
        }
        return Futures.each(
                strays,
                path -> tree.session()
                        .write(List.of(Op.delete(path, -1)))
                        .thenApply(reply -> reply.orAbsent() != null));
    }

    /** A session that this client gave up may live on in a server that restarted. Its nodes need not wait for it. */
    private void removeOrphans(Tree tree) {
        List<Request> releases = tickets.all().stream()
                .filter(ticket -> !ticket.session().isAlive()
                        && config.nanoTime() - ticket.session().expiresAt() > 0)
                .map(ticket -> new Request(Request.Action.RELEASE, ticket.claim, 0))
                .toList();
        Futures.inBackground(apply(tree, releases));
    }

    /** Reports the claims of a session that has ended. */
    void sessionEnded(Session session) {
        for (Ticket ticket : tickets.all()) {
            if (ticket.session().equals(session) && !ticket.ended) {
                ticket.ended = true;
                lines.leave(ticket);
                lines.listener.gone(ticket.claim.id());
            }
        }
    }

    /** Removes all that this client has in the store. It may be called again if it fails. */
    CompletableFuture<?> clear(Tree tree, boolean mayHaveNodes) {
        for (Ticket ticket : tickets.all()) {
            tickets.remove(ticket.claim.id());
            lines.leave(ticket);
            parents.found(tree, ticket.claim.name(), ticket.lock());
        }
        CompletableFuture<?> nodes = mayHaveNodes
                ? tree.barrier()
                        .thenCompose(now -> tree.session().ephemerals())
                        .thenCompose(reply -> removeStrays(tree, reply.get(), new HashSet<>()))
                : completedFuture(true);
        return nodes.thenCompose(done -> parents.removeAll());
    }

    boolean isEmpty() {
        return tickets.all().isEmpty();
    }

    private static CompletableFuture<Outcome> add(Writes.Step step, List<Writes.Step> steps) {
        steps.add(step);
        return step.answer;
    }

    private CompletableFuture<Outcome> alone(Tree tree, Writes.Step step) {
        writes.send(tree, List.of(step));
        return step.answer;
    }

    /** One name's failure must not fail its batch. */
    private static CompletableFuture<Outcome> answer(CompletableFuture<Outcome> work) {
        CompletableFuture<Outcome> answer = new CompletableFuture<>();
        Futures.then(work, answer::complete, failure -> answer.complete(Lines.failed(failure)));
        return answer;
    }
}
