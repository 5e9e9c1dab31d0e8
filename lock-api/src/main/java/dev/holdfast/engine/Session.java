package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.config.Scope;
import dev.holdfast.config.UseCase;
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
    final RollWatch roll;
    final TokenWatch tokens;
    final Heartbeat heartbeat;

    /** Taken off every lease, for clock drift and so that a loss is reported before a rival is granted. */
    final long marginNanos;

    private final Map<String, StoreTicket> tickets = new LinkedHashMap<>();
    private final Registration registration;
    private final RoutingAgreement routing;
    private final ReplacementGrace grace;
    private final Outage outage = new Outage();
    private final Probe probe = new Probe(this);
    private final Runnable onRenewalFailure;
    private final CompletableFuture<Void> firstTerm = new CompletableFuture<>();
    private final CompletableFuture<Void> mirrorsShown = new CompletableFuture<>();
    private final CompletableFuture<Void> drained = new CompletableFuture<>();

    /** New tickets that wait for a term, or for other clients to mirror their names. */
    private final Set<StoreTicket> held = new LinkedHashSet<>();

    private Admission admission = control -> null;
    private @Nullable String refusal;
    private boolean leaving;
    private int stuck;

    Session(UseCase useCase, Link link, Guard guard, Control control, String membership, Runnable onRenewalFailure) {
        this.link = link;
        this.guard = guard;
        this.tokens = new TokenWatch(useCase, link);
        this.onRenewalFailure = onRenewalFailure;
        this.marginNanos = link.leaseNanos / 10;
        this.batcher = new Batcher(link, guard);
        this.watch = new ControlWatch(link, guard, control, new ControlReader());
        this.roll = new RollWatch(link, guard, this::rollRead, this::rollFailed);
        this.grace = new ReplacementGrace(link);
        this.routing = new RoutingAgreement(useCase.scope(), this::hasClaimsIn);
        String details = link.details() + "&" + membership;
        this.registration = new Registration(this, () -> details + routing.details());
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
        Ticket.Owner told = routing.isDisputed(name) ? RivalCheck.ofOwnClaim(this, name, owner) : owner;
        StoreTicket ticket = newTicket(name, mode, details, waits, inTurn, told, now);
        Term term = registration.term();
        LockException refused = refusalOfClaim(name, now);
        if (refused != null) {
            guard.later(() -> guard.run(() -> ticket.fail(refused)));
        } else if (term != null && term.isValid(now) && routing.admits(name)) {
            batcher.enter(ticket);
        } else {
            held.add(ticket);
            registration.updateDetails();
        }
        return ticket;
    }

    private @Nullable LockException refusalOfClaim(Name name, long now) {
        if (refusal != null) {
            return refusal();
        }
        return stuck > MOST_STUCK ? batcher.trouble(name, now) : grace.refusal(now);
    }

    String storeId() {
        return control().id();
    }

    /** Whether the store's layout has a place for this name. */
    boolean canStore(Name name) {
        try {
            link.store.checkName(name);
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    /** Shows on the roll that this client locks some names in another store. */
    void add(Mirror mirror) {
        routing.add(mirror);
    }

    /** Completes when the roll has been read with this client's mirrors on it. */
    CompletableFuture<Void> showMirrors() {
        if (!routing.hasMirrors()) {
            return CompletableFuture.completedFuture(null);
        }
        registration.updateDetails();
        return mirrorsShown;
    }

    private boolean hasClaimsIn(Scope scope) {
        return tickets.values().stream()
                .map(ticket -> ticket.claim().name())
                .anyMatch(name -> !name.isReserved() && scope.contains(name.text()));
    }

    private void rollRead(List<Member> members) {
        grace.saw(members, watch);
        members.stream().filter(registration::isSelf).forEach(self -> routing.review(self, members));
        if (routing.hasMirrors() && routing.isSettled()) {
            guard.later(() -> mirrorsShown.complete(null));
        }
        registration.updateDetails();
        if (registration.term() != null) {
            sendHeld();
        }
    }

    private void rollFailed(LockException cause) {
        if (registration.term() == null) {
            noteFailure(cause);
        }
    }

    private void sendHeld() {
        for (StoreTicket ticket : List.copyOf(held)) {
            if (routing.admits(ticket.claim().name())) {
                held.remove(ticket);
                batcher.enter(ticket);
            }
        }
    }

    private void storeWasReplaced() {
        tokens.storeWasReplaced();
        // A client that is still connecting knew of no hold in the old store, like any other newcomer.
        LockException cause = firstTerm.isDone()
                ? grace.start(link.scheduler.nanoTime())
                : new LockUnavailableException(link + " was replaced or has lost its data");
        guard.later(() -> Log.warn(cause.getMessage() + "."));
        outage.noteFailure(cause);
        List.copyOf(tickets.values()).forEach(ticket -> ticket.fail(cause));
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
        sendHeld();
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
        if (trouble == null && !routing.admits(name)) {
            return new LockUnavailableException("another client of " + link + " sends this name to another store, and"
                    + " has yet to mirror it here. Give every node the same use cases, and move names with migrate-to");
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
            if (!tokens.hasFallen() && grace.refusal(now) == null) {
                registration.ensure();
            }
            if (registration.term() != null) {
                registration.updateDetails();
            }
            roll.tick(now, rollInterval());
            watch.retry();
            heartbeat.tick(now);
        }
    }

    /** A client that mirrors reads as often as it renews, because others wait for it to notice them. */
    private long rollInterval() {
        if (registration.term() == null) {
            return Long.MAX_VALUE;
        }
        if (!held.isEmpty()) {
            return link.leaseNanos / 100;
        }
        return routing.hasMirrors() || !routing.isSettled() ? link.leaseNanos / 5 : link.leaseNanos;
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
        public void replaced() {
            storeWasReplaced();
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
                watch.doubtIdentity();
                heartbeat.hurry();
                heartbeat.recheck(link.scheduler.nanoTime());
            });
        }
    }
}
