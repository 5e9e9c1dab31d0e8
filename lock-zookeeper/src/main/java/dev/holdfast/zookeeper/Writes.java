package dev.holdfast.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.data.Stat;

/**
 * Makes, changes and removes claims, a whole batch in one transaction.
 *
 * <p>A claim that creates its parent in the same transaction has no rival, and its release takes the parent along: two
 * round trips a cycle, with nothing left. Where the parent exists, a listing is pipelined behind the transaction, and
 * the {@link Line} decides. One failed operation undoes its transaction, and each step is then sent on its own.
 */
final class Writes {
    /** Well under the default {@code jute.maxbuffer}. */
    private static final int MAX_TRANSACTION_BYTES = 256 * 1024;

    /** Each attempt that fails has lost a race with another client's making or removing the parent. */
    private static final int MAX_ATTEMPTS = 12;

    private final Tickets tickets;
    private final Parents parents;
    private final Lines lines;

    Writes(Tickets tickets, Parents parents, Lines lines) {
        this.tickets = tickets;
        this.parents = parents;
        this.lines = lines;
    }

    /** One request's share of a transaction. */
    abstract static class Step {
        final CompletableFuture<Outcome> answer = new CompletableFuture<>();
        final Ticket ticket;

        Step(Ticket ticket) {
            this.ticket = ticket;
        }

        abstract void addTo(Tree tree, List<Op> ops);

        void sent() {}

        abstract void applied(List<OpResult> results);

        /** The step's operation at {@code index} failed, and nothing was changed. */
        abstract void refused(Tree tree, int index, Reply<?> reply);

        final void fail(Throwable cause) {
            answer.complete(Lines.failed(cause));
        }
    }

    void send(Tree tree, List<Step> steps) {
        int from = 0;
        int bytes = 0;
        for (int i = 0; i < steps.size(); i++) {
            Ticket ticket = steps.get(i).ticket;
            bytes += 6 * ticket.lock().length() + ticket.claim.details().length() + 256;
            if (bytes > MAX_TRANSACTION_BYTES || i == steps.size() - 1) {
                transact(tree, steps.subList(from, i + 1));
                from = i + 1;
                bytes = 0;
            }
        }
    }

    private void transact(Tree tree, List<Step> steps) {
        List<Op> ops = new ArrayList<>(2 * steps.size());
        int[] bounds = new int[steps.size() + 1];
        for (int i = 0; i < steps.size(); i++) {
            steps.get(i).addTo(tree, ops);
            bounds[i + 1] = ops.size();
        }
        Futures.then(
                tree.session().write(ops),
                reply -> settle(tree, steps, bounds, reply),
                failure -> steps.forEach(step -> step.fail(failure)));
        steps.forEach(Step::sent);
    }

    private void settle(Tree tree, List<Step> steps, int[] bounds, Reply<List<OpResult>> reply) {
        List<OpResult> results = reply.value();
        if (results == null) {
            throw reply.failure();
        }
        int culprit = 0;
        while (!reply.ok() && ((OpResult.ErrorResult) results.get(culprit)).getErr() == Code.OK.intValue()) {
            culprit++;
        }
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            if (reply.ok()) {
                step.applied(results.subList(bounds[i], bounds[i + 1]));
            } else if (bounds[i] <= culprit && culprit < bounds[i + 1]) {
                step.refused(
                        tree,
                        culprit - bounds[i],
                        new Reply<>(reply.code(), results, step.ticket.lock(), reply.store()));
            } else {
                retry(tree, step);
            }
        }
    }

    private void retry(Tree tree, Step step) {
        // A claim that was given up while its request was on the way must not be made now.
        if (step.ticket.ended && !(step instanceof Release)) {
            step.answer.complete(Outcome.GONE);
        } else {
            transact(tree, List.of(step));
        }
    }

    final class Enqueue extends Step {
        private final boolean waits;
        private boolean withParent;
        private int attempts;

        Enqueue(Ticket ticket, boolean waits) {
            super(ticket);
            this.waits = waits;
        }

        @Override
        void addTo(Tree tree, List<Op> ops) {
            withParent = !parents.exists(ticket.lock());
            String stem = ticket.lock() + "/" + ClaimNode.stem(ticket.claim);
            byte[] data = ClaimNode.data(ticket.claim);
            if (withParent) {
                // A first child's number is known, which spares the server its slow formatting.
                ops.add(tree.create(ticket.lock(), Session.EMPTY, CreateMode.CONTAINER));
                ops.add(tree.create(stem + "0000000000", data, CreateMode.EPHEMERAL));
            } else {
                ops.add(tree.create(stem, data, CreateMode.EPHEMERAL_SEQUENTIAL));
            }
        }

        @Override
        void sent() {
            if (!withParent && !(waits && lines.of(ticket).blocks(ticket))) {
                lines.of(ticket).list();
            }
        }

        @Override
        void applied(List<OpResult> results) {
            ticket.node = Layout.lastPart(((OpResult.CreateResult) results.get(results.size() - 1)).getPath());
            ticket.createdAt = ticket.session().replies();
            ticket.alone = withParent;
            Stat stat = ((OpResult.CreateResult) results.get(0)).getStat();
            if (stat != null) {
                created(stat);
            } else {
                // It is missing under a chroot, and from servers before 3.7.2 and 3.8.2.
                Futures.then(ticket.session().stat(ticket.path()), reply -> created(reply.get()), this::fail);
            }
        }

        private void created(Stat stat) {
            ticket.zxid = stat.getCzxid();
            if (ticket.ended) {
                answer.complete(Outcome.GONE);
            } else if (withParent) {
                answer.complete(ticket.granted());
            } else {
                parents.found(ticket.tree, ticket.claim.name(), ticket.lock());
                lines.of(ticket).enter(ticket, waits, answer);
            }
        }

        @Override
        void refused(Tree tree, int index, Reply<?> reply) {
            Name name = ticket.claim.name();
            boolean nativeName = tree.layout().isNative(name);
            // The right to create the parent is checked before its existence, and is not needed if it exists.
            boolean forbidden = reply.code() == Code.NOAUTH && nativeName && withParent && index == 0;
            if (reply.code() == Code.NODEEXISTS && ++attempts < MAX_ATTEMPTS) {
                parents.found(tree, name, ticket.lock());
                retry(tree, this);
            } else if (reply.code() == Code.NONODE && ++attempts < MAX_ATTEMPTS) {
                parents.missing(ticket.lock());
                String above = Layout.parentOf(ticket.lock());
                CompletableFuture<Boolean> ready = withParent && !above.isEmpty()
                        ? tree.makePath(above, nativeName ? CreateMode.CONTAINER : CreateMode.PERSISTENT)
                        : completedFuture(true);
                Futures.then(ready, made -> retry(tree, this), this::giveUp);
            } else if (forbidden && ++attempts < 3) {
                parents.found(tree, name, ticket.lock());
                retry(tree, this);
            } else {
                giveUp(reply.failure());
            }
        }

        private void giveUp(Throwable cause) {
            tickets.remove(ticket.claim.id());
            fail(cause);
        }
    }

    final class Update extends Step {
        Update(Ticket ticket) {
            super(ticket);
        }

        @Override
        void addTo(Tree tree, List<Op> ops) {
            ops.add(Op.setData(ticket.path(), ClaimNode.data(ticket.claim), -1));
        }

        @Override
        void applied(List<OpResult> results) {
            answer.complete(ticket.kept());
        }

        @Override
        void refused(Tree tree, int index, Reply<?> reply) {
            if (reply.code() == Code.NONODE) {
                tickets.remove(ticket.claim.id());
                answer.complete(Outcome.GONE);
            } else {
                fail(reply.failure());
            }
        }
    }

    final class Release extends Step {
        Release(Ticket ticket) {
            super(ticket);
        }

        @Override
        void addTo(Tree tree, List<Op> ops) {
            ops.add(Op.delete(ticket.path(), -1));
            ticket.alone &= !parents.exists(ticket.lock());
            if (ticket.alone) {
                ops.add(Op.delete(ticket.lock(), -1));
            } else {
                parents.found(tree, ticket.claim.name(), ticket.lock());
            }
        }

        @Override
        void sent() {
            lines.releasing(ticket);
        }

        @Override
        void applied(List<OpResult> results) {
            tickets.remove(ticket.claim.id());
            answer.complete(Outcome.GONE);
        }

        @Override
        void refused(Tree tree, int index, Reply<?> reply) {
            if (index > 0) {
                ticket.alone = false;
                retry(tree, this);
            } else if (reply.code() == Code.NONODE) {
                parents.found(tree, ticket.claim.name(), ticket.lock());
                applied(List.of());
            } else {
                fail(reply.failure());
            }
        }
    }
}
