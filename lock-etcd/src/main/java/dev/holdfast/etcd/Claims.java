package dev.holdfast.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.Turn;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.DeleteOption;
import io.etcd.jetcd.options.GetOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The locking algorithm. A claim is a key on the client's lease, and a name's claims queue by create revision.
 *
 * <p>A batch is one Txn. Releases come first. A new claim reads its name's prefix and then puts its key, so the read
 * shows just the claims ahead, and on a free lock it touches only etcd's index. The read is limited to as many claims as
 * could block this one: whoever must wait for some of those ahead must wait for all of them. {@link Watches} grants the
 * claims that wait.
 */
final class Claims {
    private static final int SHARED_READ_LIMIT = 128;
    private static final int ATTEMPTS = 3;

    private final StoreConfig config;
    private final Connection connection;
    private final Layout layout;
    private final Session session;
    private final OwnClaims ownClaims;
    private final Watches watches;

    Claims(
            StoreConfig config,
            Connection connection,
            Layout layout,
            Session session,
            OwnClaims ownClaims,
            Watches watches) {
        this.config = config;
        this.connection = connection;
        this.layout = layout;
        this.session = session;
        this.ownClaims = ownClaims;
        this.watches = watches;
    }

    CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        List<CompletableFuture<Outcome>> outcomes = new ArrayList<>(batch.size());
        List<Step> steps = new ArrayList<>(batch.size());
        for (Request request : batch) {
            CompletableFuture<Outcome> outcome = new CompletableFuture<>();
            outcomes.add(outcome);
            begin(request.action(), request.claim(), request.action() != Action.TRY, outcome, steps);
        }
        send(steps, ATTEMPTS);
        return Futures.all(outcomes);
    }

    /** Adds a request's next step to {@code steps}, unless it needs none. */
    private void begin(
            Action action, Claim claim, boolean waits, CompletableFuture<Outcome> outcome, List<Step> steps) {
        OwnClaim own = action == Action.RELEASE || action == Action.UPDATE
                ? ownClaims.beginWrite(claim, outcome)
                : ownClaims.get(claim);
        if (own == null) {
            if (action == Action.ENQUEUE || action == Action.TRY) {
                steps.add(new Step(action, claim, ownClaims.add(claim, outcome, config.nanoTime()), waits, outcome));
            } else if (action == Action.RELEASE && !claim.id().startsWith(config.clientId() + ".")) {
                findAndDelete(claim, outcome);
            } else {
                outcome.complete(Outcome.GONE);
            }
        } else if (action != Action.RELEASE && own.stored() == null) {
            ownClaims.endWrite(own, outcome, false);
            outcome.complete(failed(unavailable("has not confirmed the claim")));
        } else {
            boolean repeated = action == Action.ENQUEUE || action == Action.TRY;
            steps.add(new Step(repeated ? Action.CHECK : action, claim, own, waits, outcome));
        }
    }

    private void send(List<Step> steps, int attempts) {
        if (steps.isEmpty()) {
            return;
        }
        List<Step> sent = new ArrayList<>(steps);
        sent.sort(Comparator.comparing(step -> step.action() != Action.RELEASE));
        var unused = session.ready()
                .thenCompose(lease -> session.commit(lease, () -> operations(sent, lease))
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
        steps.removeIf(step -> {
            boolean overtaken = step.isOvertaken();
            if (overtaken) {
                step.outcome().complete(failed(unavailable("answered too late")));
            }
            return overtaken;
        });
        List<Op> operations = new ArrayList<>(2 * steps.size());
        for (Step step : steps) {
            Claim claim = step.claim();
            ByteSequence key = step.own().key;
            switch (step.action()) {
                case RELEASE -> operations.add(Op.delete(key, DeleteOption.DEFAULT));
                case ENQUEUE, TRY -> {
                    Mode mode = claim.mode();
                    int limit = mode.isShared() ? SHARED_READ_LIMIT : Math.max(1, mode.code());
                    operations.add(readQueue(claim, GetOption.builder().withLimit(limit)));
                    operations.add(lease.put(key, Layout.claimValue(claim)));
                }
                case CHECK ->
                    operations.add(readQueue(claim, GetOption.builder().withMaxCreateRevision(created(step))));
                case UPDATE ->
                    operations.add(Op.txn(
                            new Cmp[] {createdAt(key, created(step))},
                            new Op[] {lease.put(key, Layout.claimValue(claim))},
                            new Op[0]));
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
            ownClaims.endWrite(own, step.outcome(), step.action() == Action.RELEASE);
            switch (step.action()) {
                case RELEASE -> {
                    watches.leave(step.claim());
                    step.outcome().complete(Outcome.GONE);
                }
                case ENQUEUE, TRY -> {
                    own.saw(new OwnClaim.Stored(step.claim(), revision, revision, lease));
                    decide(step, reads.next(), next);
                }
                case CHECK -> decide(step, reads.next(), next);
                case UPDATE -> {
                    boolean present = updates.next().isSucceeded();
                    if (present) {
                        own.saw(new OwnClaim.Stored(step.claim(), created(step), revision, lease));
                    }
                    step.outcome().complete(present ? new Outcome.Kept(own.promise()) : Outcome.GONE);
                }
            }
        }
        send(next, ATTEMPTS);
    }

    /** Answers a claim from a read of those ahead of it, or adds the step that it needs next. */
    private void decide(Step step, GetResponse read, List<Step> next) {
        Claim claim = step.claim();
        List<Entry> queue = layout.entries(claim.name(), read.getKvs());
        List<Mode> modes = Entry.modes(queue);
        if (step.adds()) {
            modes.add(claim.mode());
        } else if (queue.isEmpty() || !queue.get(queue.size() - 1).claim().id().equals(claim.id())) {
            watches.leave(claim);
            step.outcome().complete(Outcome.GONE);
            return;
        }
        Turn turn = Turn.of(modes, modes.size() - 1);
        if (turn instanceof Turn.Mismatch mismatch) {
            step.outcome().complete(mismatch.outcome(claim.name()));
        } else if (turn instanceof Turn.Go && read.isMore()) {
            begin(Action.CHECK, claim, step.waits(), step.outcome(), next);
        } else if (turn instanceof Turn.Go) {
            if (!step.adds()) {
                watches.grantedWithoutNotice(claim);
            }
            step.outcome()
                    .complete(new Outcome.Granted(
                            Outcome.Granted.tokenOf(created(step)), step.own().promise()));
        } else if (step.waits()) {
            watches.await(claim);
            if (ownClaims.get(claim) == null) {
                // The engine gave up on this step, and its release has been answered already.
                watches.leave(claim);
            }
            step.outcome().complete(new Outcome.Kept(step.own().promise()));
        } else {
            // Until its key is gone, a failed try would make a free lock look busy.
            begin(Action.RELEASE, claim, false, step.outcome(), next);
        }
    }

    private void fail(Step step, Throwable failure, boolean inCompany) {
        boolean denied = Failures.isDenied(failure);
        boolean full = Failures.isFull(failure);
        if (inCompany && (denied || (full && !step.adds()))) {
            // Another step may be to blame: a forbidden name, or a put when only deletes are taken.
            send(List.of(step), ATTEMPTS);
            return;
        }
        ownClaims.endWrite(step.own(), step.outcome(), denied && step.adds());
        if (full && step.action() == Action.RELEASE) {
            // There is no room for a fence or a lease. The slot stays taken until the heartbeat can sweep it.
            findAndDelete(step.claim(), step.outcome());
        } else {
            step.outcome().complete(failed(failure));
        }
    }

    /** Releases any client's claim, with no lease and no put. */
    private void findAndDelete(Claim claim, CompletableFuture<Outcome> outcome) {
        var unused = connection
                .get(layout.queue(claim.name()), Listing.PREFIX)
                .thenCompose(read -> layout.entries(claim.name(), read.getKvs()).stream()
                        .filter(entry -> entry.claim().id().equals(claim.id()))
                        .findAny()
                        .map(this::delete)
                        .orElse(completedFuture(Outcome.GONE)))
                .exceptionally(this::failed)
                .thenAccept(outcome::complete);
    }

    private CompletableFuture<Outcome> delete(Entry entry) {
        return connection
                .repeatable(client -> client.getKVClient()
                        .txn()
                        .If(createdAt(entry.key(), entry.revision()))
                        .Then(Op.delete(entry.key(), DeleteOption.DEFAULT))
                        .commit())
                .thenApply(reply -> Outcome.GONE);
    }

    private Op readQueue(Claim claim, GetOption.Builder option) {
        return Op.get(layout.queue(claim.name()), option.isPrefix(true).build());
    }

    private static Cmp createdAt(ByteSequence key, long revision) {
        return new Cmp(key, Cmp.Op.EQUAL, CmpTarget.createRevision(revision));
    }

    private static long created(Step step) {
        return requireNonNull(step.own().stored()).created();
    }

    private LockUnavailableException unavailable(String what) {
        return new LockUnavailableException(config + " " + what + ". Try again.");
    }

    private Outcome failed(Throwable failure) {
        return new Outcome.Failed(Failures.explain(config, failure));
    }
}
