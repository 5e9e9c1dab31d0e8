package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One client's claims in one store: their batches, their heartbeat, and the registration that they all depend on. Unless
 * a method says otherwise, it runs inside the guard.
 */
final class Session implements Claims {
    /** Says why a client may not be granted anything, given its store's control record; null if it may. */
    interface Admission {
        @Nullable
        String refusal(Control control);
    }

    /** Past this many releases that keep failing, a lane that is in trouble takes no new claim: each would add one. */
    private static final int MOST_STUCK = 1_000;

    final Link link;
    final Guard guard;
    final Batcher batcher;
    final ControlWatch watch;
    final TokenWatch tokens;
    final Heartbeat heartbeat;

    /** Taken off every lease, for clock drift and so that a loss is reported before a rival is granted. */
    final long marginNanos;

    private final Map<String, StoreTicket> tickets = new LinkedHashMap<>();
    private final Registration registration;
    private final Outage outage = new Outage();
    private final Probe probe = new Probe(this);
    private final Runnable onRenewalFailure;
    private final CompletableFuture<Void> firstTerm = new CompletableFuture<>();
    private final CompletableFuture<Void> drained = new CompletableFuture<>();

    /** New tickets that wait for a term. */
    private final Set<StoreTicket> held = new LinkedHashSet<>();

    private Admission admission = control -> null;
    private @Nullable String refusal;
    private boolean leaving;
    private int stuck;

    Session(Link link, Guard guard, Control control, TokenWatch tokens, String membership, Runnable onRenewalFailure) {
        this.link = link;
        this.guard = guard;
        this.tokens = tokens;
        this.onRenewalFailure = onRenewalFailure;
        this.marginNanos = link.leaseNanos / 10;
        this.batcher = new Batcher(link, guard);
        this.watch = new ControlWatch(link, guard, control, new ControlReader());
        this.registration = new Registration(this, link.details() + "&" + membership);
        this.heartbeat = new Heartbeat(this, tickets.values());
        link.listen(new Notices());
    }

    /** Outside the guard: blocks until the first term has started. Ticks must be running. */
    void register() {
        guard.run(registration::ensure);
        if (!link.scheduler.await(firstTerm, 2 * link.timeoutNanos)) {
            throw Stages.rethrown(guard.get(this::whyUnregistered));
        }
        Stages.result(firstTerm);
    }

    /** Outside the guard: applies a rule to a fresh control record and to all later ones, and throws if it refuses. */
    void admit(Admission rule) {
        CompletableFuture<Void> read = new CompletableFuture<>();
        guard.run(() -> {
            admission = rule;
            watch.refresh(() -> guard.later(() -> read.complete(null)));
        });
        link.await(read);
        LockException refused = guard.<@Nullable LockException>get(this::refusal);
        if (refused != null) {
            throw refused;
        }
    }

    Control control() {
        return watch.control();
    }

    @Override
    public Ticket open(Name name, Mode mode, String details, boolean waits, boolean inTurn, Ticket.Owner owner) {
        long now = link.scheduler.nanoTime();
        StoreTicket ticket = newTicket(name, mode, details, waits, inTurn, owner, now);
        Term term = registration.term();
        LockException refused = refusal == null && stuck > MOST_STUCK ? batcher.trouble(name, now) : refusal();
        if (refused != null) {
            guard.later(() -> guard.run(() -> ticket.fail(refused)));
        } else if (term != null && term.isValid(now)) {
            batcher.enter(ticket);
        } else {
            held.add(ticket);
        }
        return ticket;
    }

    /** Starts a claim that needs no term. */
    StoreTicket enter(Name name, Mode mode, String details, boolean waits, Ticket.Owner owner) {
        StoreTicket ticket = newTicket(name, mode, details, waits, false, owner, link.scheduler.nanoTime());
        batcher.enter(ticket);
        return ticket;
    }

    private StoreTicket newTicket(
            Name name, Mode mode, String details, boolean waits, boolean inTurn, Ticket.Owner owner, long now) {
        StoreTicket ticket =
                new StoreTicket(this, new Claim(name, link.newClaimId(), mode, details), waits, inTurn, owner, now);
        tickets.put(ticket.claim().id(), ticket);
        return ticket;
    }

    /** A released ticket is not in the store; if that is {@code certain}, it is forgotten. */
    void settled(StoreTicket ticket, boolean certain) {
        if (certain) {
            tickets.remove(ticket.claim().id());
            held.remove(ticket);
        }
        if (leaving && tickets.values().stream().noneMatch(StoreTicket::isInStore)) {
            guard.later(() -> drained.complete(null));
        }
    }

    @Nullable
    Term termFor(Name name) {
        return name.isReserved() ? Term.ENDLESS : registration.term();
    }

    @Nullable
    LockException refusal(Name name) {
        return name.isReserved() ? null : refusal();
    }

    private @Nullable LockException refusal() {
        return refusal == null ? null : new LockConfigException(refusal);
    }

    /** Why a grant ran out. */
    LockException lapse() {
        return outage.lapse();
    }

    private LockException whyUnregistered() {
        return Objects.requireNonNullElseGet(outage.latest(), link::timedOut);
    }

    void registered() {
        if (outage.isOngoing() && firstTerm.isDone()) {
            guard.later(() -> Log.info("Registered again with " + link));
        }
        outage.end();
        held.forEach(batcher::enter);
        held.clear();
        guard.later(() -> firstTerm.complete(null));
    }

    void unregistered(LockException cause) {
        noteFailure(cause);
        if (cause instanceof LockConfigException) {
            guard.later(() -> firstTerm.completeExceptionally(cause));
        }
        endTerm(cause);
    }

    void registrationLapsed() {
        LockException cause = lapse();
        warnOnce(cause);
        outage.noteLapse();
        endTerm(cause);
    }

    private void endTerm(LockException cause) {
        List.copyOf(held).forEach(ticket -> ticket.fail(cause));
        long now = link.scheduler.nanoTime();
        List.copyOf(tickets.values()).forEach(ticket -> ticket.expire(now));
    }

    /**
     * The store has gone back, so every claim ends, and the registration with them. While tokens are too low the client
     * stays off the roll, which lets an operator raise them.
     */
    void tokensFellTo(long storeToken) {
        tokens.fellTo(storeToken);
        String tooLow = tokens.review(control());
        refusal = tooLow == null ? refusal : tooLow;
        LockException cause = tooLow == null
                ? new LockUnavailableException(link + " was restored or rebuilt")
                : new LockConfigException(tooLow);
        List.copyOf(tickets.values()).forEach(ticket -> ticket.fail(cause));
    }

    void renewed(long now) {
        registration.extend(now);
        if (registration.term() != null) {
            outage.end();
        }
    }

    void renewalFailed(LockException cause) {
        noteFailure(cause);
        heartbeat.hurry();
        onRenewalFailure.run();
    }

    private void noteFailure(LockException cause) {
        warnOnce(cause);
        outage.noteFailure(cause);
    }

    private void warnOnce(LockException cause) {
        if (!outage.isOngoing() && firstTerm.isDone() && !leaving) {
            link.scheduler.callback(() -> Log.warn("Cannot renew locks on " + link + ": " + cause.getMessage()));
        }
    }

    @Override
    public @Nullable LockException trouble(Name name, long now) {
        Term term = registration.term();
        LockException trouble = batcher.trouble(name, now);
        if (trouble == null && (term == null || !term.isValid(now))) {
            return whyUnregistered();
        }
        return trouble;
    }

    /** Whether the store answers, and lets this client lock. */
    boolean isAvailable(long now) {
        Term term = registration.term();
        return term != null && term.isValid(now) && !outage.isOngoing() && refusal == null;
    }

    @Override
    public List<Session> sessions() {
        return List.of(this);
    }

    @Override
    public List<Link> deciding() {
        return List.of(link);
    }

    @Override
    public void tick(long now) {
        batcher.tick(now);
        registration.expire(now);
        stuck = 0;
        for (StoreTicket ticket : tickets.values().toArray(new StoreTicket[0])) {
            ticket.expire(now);
            ticket.line();
            stuck += ticket.isStuck() ? 1 : 0;
        }
        if (!leaving) {
            if (!tokens.hasFallen()) {
                registration.ensure();
            }
            watch.retry();
            heartbeat.tick(now);
        }
    }

    /** Fails the claims that wait for a store which does not answer, so that they can be made elsewhere. */
    void failStranded(long now) {
        for (StoreTicket ticket : List.copyOf(tickets.values())) {
            Name name = ticket.claim().name();
            LockException trouble = ticket.isWaiting() || held.contains(ticket) ? trouble(name, now) : null;
            if (trouble != null && !name.isReserved()) {
                ticket.fail(trouble);
            }
        }
    }

    /** Leaves the roll. The result completes when the store has none of this session's claims. */
    CompletableFuture<Void> leave() {
        leaving = true;
        registration.leave();
        if (tickets.values().stream().noneMatch(StoreTicket::isInStore)) {
            guard.later(() -> drained.complete(null));
        }
        return drained;
    }

    /** Sends nothing more, and lets go of callers who wait for a release. */
    void stop() {
        batcher.stop();
        List.copyOf(tickets.values()).forEach(StoreTicket::confirm);
    }

    private final class ControlReader implements ControlWatch.Reader {
        @Override
        public void read(List<String> revoked, long sentAt) {
            // Revoked holds end before this read extends the term: forceRelease counts on that.
            for (String id : revoked) {
                StoreTicket ticket = tickets.get(id);
                if (ticket != null) {
                    ticket.fail(new LockUnavailableException("it was force-released"));
                }
            }
            String tooLow = tokens.review(control());
            refusal = tooLow == null ? admission.refusal(control()) : tooLow;
            if (tooLow != null && !leaving) {
                probe.send();
            }
            registration.controlRead(sentAt, link.scheduler.nanoTime());
        }

        @Override
        public void failed(LockException cause) {
            noteFailure(cause);
            heartbeat.hurry();
            if (cause instanceof LockConfigException) {
                refusal = cause.getMessage();
            }
        }
    }

    private final class Notices implements LockStore.Listener {
        private void about(String claimId, Consumer<StoreTicket> change) {
            guard.run(() -> {
                StoreTicket ticket = tickets.get(claimId);
                if (ticket != null) {
                    change.accept(ticket);
                }
            });
        }

        @Override
        public void wake(String claimId) {
            about(claimId, StoreTicket::check);
        }

        @Override
        public void granted(String claimId, long token) {
            about(claimId, ticket -> ticket.pushed(token, link.scheduler.nanoTime()));
        }

        @Override
        public void gone(String claimId) {
            about(claimId, StoreTicket::vanished);
        }

        @Override
        public void resync() {
            guard.run(() -> {
                heartbeat.hurry();
                heartbeat.recheck(link.scheduler.nanoTime());
            });
        }
    }
}
