package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockException;
import dev.holdfast.spi.Mode;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a client on its store's roll, and turns that into {@link Term}s. A term starts with a read of the control record
 * that was sent after the roll had the client. An operator writes that record and then reads the roll, so one of the two
 * always sees the other. A term lasts only while both the claim and the reads are fresh. It runs inside the guard.
 */
final class Registration implements Ticket.Owner {
    private final Session session;
    private final Supplier<String> details;
    private @Nullable StoreTicket ticket;
    private @Nullable StoreTicket leaving;
    private @Nullable Term term;
    private long readUntil;

    Registration(Session session, Supplier<String> details) {
        this.session = session;
        this.details = details;
        this.readUntil = session.link.scheduler.nanoTime();
    }

    @Nullable
    Term term() {
        return term;
    }

    /** Registers, unless that is done or under way. It waits for the last claim to go, so an outage piles up none. */
    void ensure() {
        if (ticket == null && (leaving == null || !leaving.isInStore())) {
            ticket = session.enter(Member.ROLL, Mode.SHARED, details.get(), true, this);
        }
    }

    @Override
    public void queued() {}

    @Override
    public void busy() {}

    @Override
    public void granted() {
        StoreTicket registered = requireNonNull(ticket);
        session.heartbeat.follow(registered.validUntil());
        session.roll.refresh(() -> session.watch.refresh(() -> {
            if (ticket == registered) {
                term = new Term(bound(registered));
                session.registered();
            }
        }));
    }

    /** Whether this is the client's own claim on the roll. */
    boolean isSelf(Member member) {
        return ticket != null && ticket.claim().id().equals(member.claimId());
    }

    /** Stores the client's details if they have changed, and then reads the roll. */
    void updateDetails() {
        String current = details.get();
        if (ticket != null && ticket.isGranted() && !ticket.claim().details().equals(current)) {
            CompletableFuture<Void> stored = new CompletableFuture<>();
            Stages.after(stored, () -> session.guard.run(() -> session.roll.refresh(() -> {})));
            ticket.update(Mode.SHARED, current, 0, stored);
        }
    }

    @Override
    public void failed(LockException cause) {
        leave();
        session.unregistered(cause);
    }

    void leave() {
        if (term != null) {
            term.end();
            term = null;
        }
        if (ticket != null) {
            leaving = ticket;
            ticket = null;
            leaving.release(0, false, new CompletableFuture<>());
        }
    }

    void controlRead(long sentAt, long now) {
        long until = sentAt + session.link.leaseNanos - session.marginNanos;
        if (until - readUntil > 0) {
            readUntil = until;
        }
        extend(now);
    }

    void extend(long now) {
        if (term != null && ticket != null) {
            term.extend(bound(ticket), now);
        }
    }

    /** Ends a term that has lapsed, or a claim that did before its term began. */
    void expire(long now) {
        if (term != null ? !term.isValid(now) : ticket != null && ticket.hasLapsed(now)) {
            leave();
            session.registrationLapsed();
        }
    }

    private long bound(StoreTicket registered) {
        return registered.validUntil() - readUntil < 0 ? registered.validUntil() : readUntil;
    }
}
