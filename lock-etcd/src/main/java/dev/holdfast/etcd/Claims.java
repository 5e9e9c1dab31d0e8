package dev.holdfast.etcd;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.etcd.Step.Kind;
import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.Turn;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Op;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The locking algorithm. A claim is a key on the client's lease, and a name's claims queue by create revision.
 *
 * <p>A batch is one Txn, with releases first. A new claim reads its name's prefix and then puts its key, so the read
 * shows just the claims ahead, and on a free lock it touches only etcd's index. {@link Watches} grants those that wait.
 * A release that comes alone is usually a bare delete, which costs the server much less than a Txn.
 */
final class Claims {
    private static final int ATTEMPTS = 3;

    private final StoreConfig config;
    private final Layout layout;
    private final Session session;
    private final OwnClaims ownClaims;
    private final Watches watches;
    private final Queues queues;

    /** A hint, by hash: names whose last try failed. The next looks first, which spares two writes if it fails too. */
    private final @Nullable Name[] busy = new Name[256];

    Claims(StoreConfig config, Layout layout, Session session, OwnClaims ownClaims, Watches watches, Queues queues) {
        this.config = config;
        this.layout = layout;
        this.session = session;
        this.ownClaims = ownClaims;
        this.watches = watches;
        this.queues = queues;
    }

    CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        List<CompletableFuture<Outcome>> outcomes = new ArrayList<>(batch.size());
        List<Step> steps = new ArrayList<>(batch.size());
        for (Request request : batch) {
            CompletableFuture<Outcome> outcome = new CompletableFuture<>();
            outcomes.add(outcome);
            begin(request.action(), request.claim(), outcome, steps);
        }
        if (steps.size() == 1 && mayGoBare(steps.get(0))) {
            delete(steps.get(0));
        } else {
            send(steps, ATTEMPTS);
        }
        return Batches.all(outcomes);
    }

    /** An earlier write that went unanswered needs a Txn to shut it out. */
    private boolean mayGoBare(Step step) {
        return step.kind() == Kind.RELEASE && session.isFenced() && ownClaims.expose(step.own(), step.outcome());
    }

    private void delete(Step step) {
        var _ = session.delete(step.own().key()).whenComplete((reply, failure) -> {
            if (failure == null) {
                step.own().exposed = false;
                released(step);
            } else {
                fail(step, failure, false);
            }
        });
    }

    private void released(Step step) {
        ownClaims.endWrite(step.own(), step.outcome(), true);
        watches.leave(step.claim());
        step.outcome().complete(Outcome.GONE);
    }

    /** Adds a request's first step to {@code steps}, unless it needs none. */
    private void begin(Action action, Claim claim, CompletableFuture<Outcome> outcome, List<Step> steps) {
        Kind kind = action == Action.RELEASE ? Kind.RELEASE : action == Action.UPDATE ? Kind.UPDATE : Kind.CHECK;
        boolean waits = action != Action.TRY;
        OwnClaim own = kind == Kind.CHECK ? ownClaims.get(claim) : ownClaims.beginWrite(claim, outcome);
        if (own != null && (kind == Kind.RELEASE || own.stored() != null)) {
            steps.add(new Step(kind, claim, own, waits, outcome));
        } else if (own != null) {
            ownClaims.endWrite(own, outcome, false);
            outcome.complete(failed(unavailable("has not confirmed the claim")));
        } else if (action == Action.ENQUEUE || action == Action.TRY) {
            Kind first = !waits && Objects.equals(busy[hint(claim)], claim.name()) ? Kind.LOOK : Kind.ADD;
            steps.add(new Step(first, claim, ownClaims.add(claim, outcome, config.nanoTime()), waits, outcome));
        } else if (kind == Kind.RELEASE && !claim.id().startsWith(config.clientId() + ".")) {
            findAndRemove(claim, outcome);
        } else {
            outcome.complete(Outcome.GONE);
        }
    }

    private void send(List<Step> steps, int attempts) {
        if (steps.isEmpty()) {
            return;
        }
        CompletableFuture<Lease> ready = session.ready();
        List<Step> rest = new ArrayList<>(steps);
        if (attempts == ATTEMPTS && (!ready.isDone() || ready.isCompletedExceptionally())) {
            // A release needs no time left on the lease, and must go out even if no reply comes back.
            rest.removeIf(step -> step.kind() == Kind.RELEASE);
            List<Step> releases = new ArrayList<>(steps);
            releases.removeIf(step -> step.kind() != Kind.RELEASE);
            commit(releases, CompletableFuture.completedFuture(session.latest()), attempts);
        }
        commit(rest, ready, attempts);
    }

    private void commit(List<Step> sent, CompletableFuture<Lease> on, int attempts) {
        if (sent.isEmpty()) {
            return;
        }
        sent.sort(Comparator.comparing(Step::kind));
        var _ = on.thenCompose(lease -> session.commit(lease, () -> operations(sent, lease))
                        .thenAccept(reply -> {
                            if (reply.isSucceeded()) {
                                answer(sent, lease, reply);
                            } else if (attempts > 1) {
                                send(sent, attempts - 1);
                            } else {
                                throw unavailable("keeps ending this client's lease");
                            }
                        }))
                .exceptionally(failure -> {
                    sent.forEach(step -> fail(step, failure, sent.size() > 1));
                    return null;
                });
    }

    /** The Txn's operations. Steps that were overtaken are answered, and leave the list. */
    private List<Op> operations(List<Step> steps, Lease lease) {
        List<Op> operations = new ArrayList<>(2 * steps.size());
        for (Iterator<Step> rest = steps.iterator(); rest.hasNext(); ) {
            Step step = rest.next();
            if (step.isOvertaken()) {
                rest.remove();
                step.outcome().complete(failed(unavailable("answered too late")));
            } else {
                operations.addAll(step.operations(layout, lease));
            }
        }
        return operations;
    }

    private void answer(List<Step> steps, Lease lease, TxnResponse reply) {
        long revision = reply.getHeader().getRevision();
        Iterator<GetResponse> reads = reply.getGetResponses().iterator();
        Iterator<TxnResponse> updates = reply.getTxnResponses().iterator();
        List<Step> next = new ArrayList<>();
        for (Step step : steps) {
            OwnClaim own = step.own();
            switch (step.kind()) {
                case RELEASE -> released(step);
                case UPDATE -> {
                    ownClaims.endWrite(own, step.outcome(), false);
                    boolean present = updates.next().isSucceeded();
                    if (present) {
                        own.saw(new OwnClaim.Stored(step.claim(), step.created(), revision, lease));
                    }
                    step.outcome().complete(present ? new Outcome.Kept(own.promise()) : Outcome.GONE);
                }
                case CHECK -> decide(step, reads.next(), next);
                case LOOK -> {
                    if (turn(step, entries(step, reads.next())) instanceof Turn.Wait) {
                        ownClaims.endWrite(own, step.outcome(), true);
                        step.outcome().complete(Outcome.GONE);
                    } else {
                        busy[hint(step.claim())] = null;
                        next.add(step.then(Kind.ADD));
                    }
                }
                case ADD -> {
                    own.saw(new OwnClaim.Stored(step.claim(), revision, revision, lease));
                    // The engine renews it only once it is answered. Until then, just this keeps the sweep off.
                    own.promise();
                    ownClaims.endWrite(own, step.outcome(), false);
                    decide(step, reads.next(), next);
                }
            }
        }
        send(next, ATTEMPTS);
    }

    /** Answers a stored claim from a read of those ahead of it, or adds the step that it needs next. */
    private void decide(Step step, GetResponse read, List<Step> next) {
        Claim claim = step.claim();
        List<Entry> queue = entries(step, read);
        Turn turn = turn(step, queue);
        if (turn == null) {
            watches.leave(claim);
            step.outcome().complete(Outcome.GONE);
        } else if (turn instanceof Turn.Mismatch mismatch) {
            step.outcome().complete(mismatch.outcome(claim.name()));
        } else if (turn instanceof Turn.Go && read.isMore()) {
            next.add(step.then(Kind.CHECK));
        } else if (turn instanceof Turn.Go) {
            watches.grantedWithoutNotice(claim);
            long token = Outcome.Granted.tokenOf(step.created());
            step.outcome().complete(new Outcome.Granted(token, step.own().promise()));
        } else if (step.waits()) {
            watches.await(claim, step.isNew() ? Ahead.of(claim.mode(), read, queue) : Ahead.UNKNOWN);
            if (ownClaims.get(claim) == null) {
                // The engine gave up on this step, and its release has been answered already.
                watches.leave(claim);
            }
            step.outcome().complete(new Outcome.Kept(step.own().promise()));
        } else {
            busy[hint(claim)] = claim.name();
            begin(Action.RELEASE, claim, step.outcome(), next);
        }
    }

    private List<Entry> entries(Step step, GetResponse read) {
        return layout.entries(step.claim().name(), read.getKvs());
    }

    /** Null if the read should have shown the claim, and does not. */
    private @Nullable Turn turn(Step step, List<Entry> queue) {
        Claim claim = step.claim();
        List<Mode> modes = Entry.modes(queue);
        if (step.isNew()) {
            modes.add(claim.mode());
        } else if (queue.isEmpty() || !queue.get(queue.size() - 1).claim().id().equals(claim.id())) {
            return null;
        }
        return Turn.of(modes, modes.size() - 1);
    }

    private void fail(Step step, Throwable failure, boolean inCompany) {
        boolean denied = Failures.isDenied(failure);
        boolean full = Failures.isFull(failure);
        if (inCompany && (denied || (full && step.kind() != Kind.ADD))) {
            // Another step may be to blame: a forbidden name, or a put when only deletes are taken.
            send(List.of(step), ATTEMPTS);
            return;
        }
        ownClaims.endWrite(step.own(), step.outcome(), denied && step.isNew());
        if (full && step.kind() == Kind.RELEASE) {
            // There is no room for a fence or a lease. The slot stays taken until the heartbeat can sweep it.
            findAndRemove(step.claim(), step.outcome());
        } else {
            step.outcome().complete(failed(failure));
        }
    }

    private void findAndRemove(Claim claim, CompletableFuture<Outcome> outcome) {
        var _ = queues.remove(claim)
                .whenComplete((removed, failure) -> outcome.complete(failure == null ? Outcome.GONE : failed(failure)));
    }

    private int hint(Claim claim) {
        return Math.floorMod(claim.name().hashCode(), busy.length);
    }

    private LockUnavailableException unavailable(String what) {
        return new LockUnavailableException(config + " " + what + ". Try again.");
    }

    private Outcome failed(Throwable failure) {
        return new Outcome.Failed(Failures.explain(config, failure));
    }
}
