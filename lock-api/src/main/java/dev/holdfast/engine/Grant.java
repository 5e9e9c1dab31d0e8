package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A party's claim, and once it is granted, the holders who share it or pass it on. It runs inside the guard. */
final class Grant implements Ticket.Owner {
    private static final long TURN_NANOS = Outcome.Granted.TURN.toNanos();

    final Line line;
    final Ticket ticket;
    List<Tenure> holders = List.of();
    private final boolean fair;
    private Mode mode;

    /** Null once the claim is granted or over. */
    private @Nullable Party party;

    /** Whose details the store has, until the first holder is known. */
    private @Nullable Waiter asker;

    private long firstToken;
    private long grantedAt;
    private int passes;
    private boolean shown;
    private boolean failed;

    Grant(Party party, Waiter asker) {
        this.party = party;
        this.asker = asker;
        this.line = party.line;
        this.mode = asker.ask.mode();
        this.fair = asker.ask.fair();
        String details =
                line.route.link.details(asker.threadName, asker.ask.terms().label(), asker.sinceMillis);
        this.ticket = line.route.claims.open(line.name, mode, details, asker.waits, mode.isExclusive() && !fair, this);
    }

    Mode mode() {
        return mode;
    }

    long token() {
        return firstToken + passes;
    }

    /** Whether a local waiter may count on this grant's release to start its own claim. */
    boolean isPassable() {
        return !fair && !failed && !mode.isShared();
    }

    boolean canPass(long now) {
        return isPassable() && passes < Outcome.Granted.PASSES && now - grantedAt < TURN_NANOS && ticket.isValid(now);
    }

    /** Makes a waiter a holder. */
    void give(Waiter waiter) {
        if (asker != null) {
            shown = waiter.equals(asker) && ticket.showsToken();
            asker = null;
        } else if (!mode.isShared()) {
            passes++;
            shown = false;
        }
        line.route.grant(waiter, this);
    }

    /** Takes a holder off. {@code done} completes when rivals can see that. */
    void leave(Tenure tenure, CompletableFuture<Void> done) {
        int before = holders.size();
        holders = Few.without(holders, tenure);
        boolean wasHere = holders.size() < before;
        if (wasHere && holders.isEmpty()) {
            line.vacated(this, done);
        } else if (wasHere && tenure.ask.mode().isExclusive() && !failed) {
            mode = Mode.SHARED;
            show(done);
            line.advance();
        } else {
            line.route.guard.later(() -> done.complete(null));
        }
    }

    /** Lets the store show who holds it now. */
    void tick() {
        if (!shown && !failed && !holders.isEmpty()) {
            show(new CompletableFuture<>());
        }
    }

    private void show(CompletableFuture<Void> done) {
        shown = true;
        Tenure holder = holders.get(0);
        String details =
                line.route.link.details(holder.threadName, holder.ask.terms().label(), holder.sinceMillis);
        ticket.update(mode, Details.withToken(details, token(), passes), passes, done);
    }

    void release(CompletableFuture<Void> done) {
        boolean inTurn = mode.isExclusive() && firstToken != 0 && canPass(line.route.scheduler.nanoTime());
        party = null;
        failed = true;
        ticket.release(passes, inTurn, done);
    }

    @Override
    public void queued() {
        if (party != null) {
            party.queued();
        }
    }

    @Override
    public void granted() {
        firstToken = ticket.token();
        if (firstToken == 0) {
            failed(new LockUnavailableException("its claim is older than the move of its store"));
            return;
        }
        passes = ticket.firstPass();
        grantedAt = line.route.scheduler.nanoTime();
        Party asking = requireNonNull(party);
        party = null;
        asking.granted(this);
    }

    @Override
    public void busy() {
        deny(null);
    }

    @Override
    public void failed(LockException cause) {
        if (party != null) {
            deny(cause);
            return;
        }
        failed = true;
        for (Tenure holder : List.copyOf(holders)) {
            holder.lose(String.valueOf(cause.getMessage()), Tenure.Linger.FOR_CALLBACKS);
        }
        line.advance();
    }

    private void deny(@Nullable LockException cause) {
        Party asking = party;
        if (asking != null) {
            release(new CompletableFuture<>());
            asking.denied(this, cause);
        }
    }
}
