package dev.holdfast.zookeeper;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Turn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This client's waiting claims on one name. One listing decides for all of them. A queue is granted from the front, so
 * only the oldest needs to watch its predecessors; the rest cost nothing until it has gone.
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

        long seenAt;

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
    private int listings;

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

    /** Adds a claim, to be answered from the next listing. */
    void join(Ticket ticket, boolean stays, CompletableFuture<Outcome> answer) {
        Waiter before = byNode.put(requireNonNull(ticket.node), new Waiter(ticket, stays, answer));
        if (before != null) {
            before.reply(Lines.failed(new LockUnavailableException("A later request replaced this one")));
        }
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

    /** Sees to it that a listing will come. Replies and events keep their order, so one that is on its way will do. */
    void look() {
        if (listings == 0 && !byNode.isEmpty()) {
            list();
        }
    }

    void list() {
        listings++;
        Futures.then(
                tree.session().children(lock, null),
                reply -> {
                    listings--;
                    long at = tree.session().replies();
                    List<String> children = Objects.requireNonNullElse(reply.orAbsent(), List.of());
                    Futures.then(tree.queue(lock, children), queue -> decide(queue, at), this::fail);
                },
                this::fail);
    }

    private void decide(List<ClaimNode> queue, long at) {
        List<Mode> modes = new ArrayList<>(queue.size());
        queue.forEach(node -> modes.add(watches.modeOf(node)));
        List<ClaimNode> blockers = List.of();
        List<Waiter> readers = new ArrayList<>(0);
        for (int i = 0; i < queue.size(); i++) {
            ClaimNode node = queue.get(i);
            Waiter waiter = byNode.get(node.name());
            if (waiter == null) {
                continue;
            }
            waiter.seenAt = at;
            if (waiter.answer == null && !blockers.isEmpty()) {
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
        for (Waiter waiter : List.copyOf(byNode.values())) {
            if (waiter.seenAt < at && waiter.ticket.createdAt < at) {
                lines.tickets.remove(waiter.ticket.claim.id());
                finish(waiter, Outcome.GONE);
            }
        }
        // A reader's rival may have downgraded, which only its data shows. If it has, the next listing answers.
        Futures.then(
                watches.only(blockers),
                standing -> readers.forEach(reader -> {
                    if (standing) {
                        reader.reply(reader.ticket.kept());
                    }
                }),
                this::fail);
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
            if (listings == 0) {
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
