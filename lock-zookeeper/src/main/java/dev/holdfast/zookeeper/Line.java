package dev.holdfast.zookeeper;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Turn;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This client's waiting claims on one name. One listing decides for all of them. A queue is granted from the front, so
 * only the oldest needs to watch its predecessors; the rest cost nothing until it has gone. In a long queue a
 * <em>glance</em> at its {@link Front} takes the place of most listings.
 */
final class Line {
    /** A listing of this many still fits the default {@code jute.maxbuffer}. A larger one drops the connection. */
    static final int MAX_CLAIMS = 15_000;

    private static final class Waiter {
        final Ticket ticket;
        final boolean stays;

        /** The request that is still to be answered, if any. Otherwise news goes to the listener. */
        @Nullable
        CompletableFuture<Outcome> answer;

        Waiter(Ticket ticket, boolean stays, CompletableFuture<Outcome> answer) {
            this.ticket = ticket;
            this.stays = stays;
            this.answer = answer;
        }

        boolean reply(Outcome outcome) {
            CompletableFuture<Outcome> open = answer;
            answer = null;
            return open != null && open.complete(outcome);
        }
    }

    private final Lines lines;
    private final Tree tree;
    private final String lock;
    private final Watches watches;
    private final Map<String, Waiter> byNode = new HashMap<>();
    private final Front front = new Front();
    private int listings;
    private int glances;

    Line(Lines lines, Tree tree, String lock) {
        this.lines = lines;
        this.tree = tree;
        this.lock = lock;
        this.watches = new Watches(lines, tree.session(), lock, this::look);
    }

    Tree tree() {
        return tree;
    }

    boolean watches(Ticket ticket) {
        return watches.covers(requireNonNull(ticket.node));
    }

    /** Whether a new claim is sure to wait, for one of ours that waits already. */
    boolean blocks(Ticket ticket) {
        return ticket.claim.mode().isExclusive() && !byNode.isEmpty();
    }

    /** Adds a claim that was just made, and sees to its answer. */
    void enter(Ticket ticket, boolean stays, CompletableFuture<Outcome> answer) {
        ClaimNode node = requireNonNull(ClaimNode.parse(requireNonNull(ticket.node)));
        boolean decided = stays && blocks(ticket) && front.mostAheadOf(node) < MAX_CLAIMS;
        Waiter waiter = join(ticket, stays, answer);
        if (decided) {
            waiter.reply(ticket.kept());
        } else if (listings == 0) {
            list();
        }
    }

    /** Answers for a waiting claim from a fresh listing. */
    void check(Ticket ticket, CompletableFuture<Outcome> answer) {
        join(ticket, true, answer);
        tree.session().sync();
        list();
    }

    private Waiter join(Ticket ticket, boolean stays, CompletableFuture<Outcome> answer) {
        Waiter waiter = new Waiter(ticket, stays, answer);
        Waiter before = byNode.put(requireNonNull(ticket.node), waiter);
        if (before != null) {
            before.reply(Lines.failed(new LockUnavailableException("A later request replaced this one")));
        }
        return waiter;
    }

    void leave(Ticket ticket) {
        Waiter waiter = byNode.remove(ticket.node);
        if (waiter != null) {
            waiter.reply(Outcome.GONE);
            if (byNode.isEmpty()) {
                endIfIdle();
            } else {
                look();
            }
        }
    }

    /** Sees to it that news will come. Replies and events keep their order, so what is on its way will do. */
    private void look() {
        if (listings + glances == 0 && !byNode.isEmpty()) {
            lookAgain();
        }
    }

    void lookAgain() {
        List<ClaimNode> asked = front.deciding(node -> byNode.containsKey(node.name()));
        if (asked.isEmpty()) {
            list();
            return;
        }
        glances++;
        List<String> paths =
                asked.stream().map(node -> lock + "/" + node.name()).toList();
        Futures.then(
                tree.session().exist(paths),
                reply -> {
                    glances--;
                    glanced(asked, reply.get());
                },
                this::fail);
    }

    private void glanced(List<ClaimNode> asked, List<Boolean> present) {
        List<ClaimNode> queue = new ArrayList<>(asked.size());
        List<Waiter> missing = new ArrayList<>(0);
        for (int i = 0; i < asked.size(); i++) {
            ClaimNode node = asked.get(i);
            Waiter waiter = byNode.get(node.name());
            if (present.get(i)) {
                queue.add(node);
            } else {
                front.gone(node);
                if (waiter != null) {
                    missing.add(waiter);
                }
            }
        }
        decide(queue, missing);
    }

    void list() {
        listings++;
        Futures.then(
                tree.session().children(lock, null),
                reply -> {
                    listings--;
                    long at = tree.session().replies();
                    List<String> children = Objects.requireNonNullElse(reply.orAbsent(), List.of());
                    Futures.then(tree.queue(lock, children), queue -> listed(queue, at), this::fail);
                },
                this::fail);
    }

    private void listed(List<ClaimNode> queue, long at) {
        front.listed(queue);
        Map<String, Waiter> unseen = new HashMap<>(byNode);
        queue.forEach(node -> unseen.remove(node.name()));
        unseen.values().removeIf(waiter -> waiter.ticket.createdAt >= at);
        decide(queue, unseen.values());
    }

    /** Decides for the waiters in the queue, or in its front part, and ends those whose nodes are gone. */
    private void decide(List<ClaimNode> queue, Collection<Waiter> missing) {
        List<Mode> modes = new ArrayList<>(queue.size());
        queue.forEach(node -> modes.add(watches.modeOf(node)));
        List<ClaimNode> blockers = List.of();
        List<Waiter> readers = new ArrayList<>(0);
        for (int i = 0; i < queue.size(); i++) {
            ClaimNode node = queue.get(i);
            Waiter waiter = byNode.get(node.name());
            if (waiter == null || (waiter.answer == null && !blockers.isEmpty())) {
                continue;
            }
            Turn turn = Turn.of(modes, i);
            Name name = waiter.ticket.claim.name();
            if (i >= MAX_CLAIMS) {
                finish(waiter, tooMany(name));
            } else if (turn instanceof Turn.Mismatch mismatch) {
                finish(waiter, mismatch.outcome(name));
            } else if (!(turn instanceof Turn.Wait wait)) {
                finish(waiter, waiter.ticket.granted());
            } else if (!waiter.stays && !node.mode().isShared()) {
                finish(waiter, waiter.ticket.kept());
            } else {
                blockers = blockers.isEmpty() ? queue.subList(wait.from(), wait.to()) : blockers;
                if (node.mode().isShared()) {
                    readers.add(waiter);
                } else {
                    waiter.reply(waiter.ticket.kept());
                }
            }
        }
        for (Waiter waiter : missing) {
            lines.tickets.remove(waiter.ticket.claim.id());
            finish(waiter, Outcome.GONE);
        }
        // A reader's rival may have downgraded, which only its data shows. If it has, the next listing answers.
        Futures.then(
                watches.only(blockers),
                standing -> {
                    if (standing) {
                        readers.forEach(reader -> reader.reply(reader.ticket.kept()));
                    } else if (listings == 0 && readers.stream().anyMatch(reader -> reader.answer != null)) {
                        list();
                    }
                },
                this::fail);
        if (blockers.isEmpty()) {
            look();
        }
        endIfIdle();
    }

    private void finish(Waiter waiter, Outcome outcome) {
        Ticket ticket = waiter.ticket;
        byNode.remove(ticket.node);
        if (waiter.reply(outcome)) {
            return;
        }
        if (outcome instanceof Outcome.Granted granted) {
            lines.listener.granted(ticket.claim.id(), granted.token());
        } else if (outcome instanceof Outcome.Gone) {
            lines.listener.gone(ticket.claim.id());
        }
    }

    /** The waiters stay, and the engine has them looked at again once it is connected. */
    private void fail(Throwable cause) {
        byNode.values().forEach(waiter -> waiter.reply(Lines.failed(cause)));
        endIfIdle();
    }

    private void endIfIdle() {
        if (byNode.isEmpty()) {
            Futures.inBackground(watches.only(List.of()));
            if (listings + glances == 0) {
                lines.ended(lock, this);
            }
        }
    }

    private static Outcome tooMany(Name name) {
        return new Outcome.Failed(new LockConfigException("Cannot wait for " + name + ": it has reached the limit of "
                + MAX_CLAIMS + " claims that ZooKeeper can list. Use a lock that is not fair, whose waiters share one"
                + " claim for each client."));
    }
}
