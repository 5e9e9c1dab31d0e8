package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One claim in one store. It has at most one request out, and works out the next only when a batch is drawn up, so
 * wishes that cancel out cost nothing. An id is offered to the store once: after an unknown outcome it is released.
 */
final class StoreTicket implements Ticket {
    private enum State {
        NEW,
        ENTERING,
        WAITING,
        GRANTED,
        /** It failed or was lost, and its owner has been told. */
        ENDED
    }

    /** How many heartbeats repeat the release of a claim that could still land after it. */
    private static final int ECHOES = 5;

    private final Session session;
    private final boolean waits;
    private final Owner owner;
    private Claim claim;
    private State state = State.NEW;

    /** The store's token, once it {@link #hasToken}. Until then, to save heap, the {@link TokenWatch#floor} for it. */
    private long storeToken;

    private boolean hasToken;
    private int firstPass;
    private int passes;
    private int echoes;
    private int failures;
    private boolean inStore;
    private boolean released;
    private boolean wantsCheck;
    private boolean wantsUpdate;
    private Request.@Nullable Action sent;
    private @Nullable CompletableFuture<Void> done;
    private volatile long validUntil;

    /** For the next request alone: a release that is sent again must leave nothing behind. */
    private boolean nextInTurn;

    /** Set while it is granted. */
    private volatile @Nullable Term term;

    /** Whether it is in one of the batcher's queues. */
    boolean lined;

    StoreTicket(Session session, Claim claim, boolean waits, boolean inTurn, Owner owner, long now) {
        this.session = session;
        this.claim = claim;
        this.waits = waits;
        this.nextInTurn = waits && inTurn;
        this.owner = owner;
        this.validUntil = now;
    }

    Claim claim() {
        return claim;
    }

    long validUntil() {
        return validUntil;
    }

    boolean isGranted() {
        return state == State.GRANTED && !released;
    }

    boolean isWaiting() {
        return state == State.WAITING && !released;
    }

    boolean isRenewable() {
        return (state == State.WAITING || state == State.GRANTED) && !released;
    }

    @Override
    public boolean isValid(long now) {
        Term current = term;
        return current != null && now - validUntil < 0 && current.isValid(now);
    }

    @Override
    public long token() {
        long token = session.control().tokenOf(claim.name().text(), storeToken);
        session.tokens.handOut(token);
        return token;
    }

    @Override
    public int firstPass() {
        return firstPass;
    }

    @Override
    public boolean showsToken() {
        return firstPass == 0;
    }

    @Override
    public void update(Mode mode, String details, int passesSoFar, CompletableFuture<Void> whenDone) {
        claim = new Claim(claim.name(), claim.id(), mode, details);
        wantsUpdate = true;
        request(passesSoFar, whenDone);
    }

    @Override
    public void release(int passesSoFar, boolean inTurn, CompletableFuture<Void> whenDone) {
        nextInTurn = inTurn;
        released = true;
        term = null;
        request(passesSoFar, whenDone);
        if (state == State.NEW || (!inStore && sent == null)) {
            finish();
        }
    }

    private void request(int passesSoFar, CompletableFuture<Void> whenDone) {
        CompletableFuture<Void> earlier = done;
        if (earlier != null) {
            Stages.after(whenDone, () -> earlier.complete(null));
        }
        done = whenDone;
        passes = passesSoFar;
        failures = 0;
        line();
    }

    /** Asks the store again whether it is this claim's turn. */
    void check() {
        if (state == State.ENTERING || state == State.WAITING) {
            wantsCheck = true;
            line();
        }
    }

    /** Joins the next batch, if it has something to send and nothing out. */
    void line() {
        if (sent == null && state != State.NEW && nextAction() != null) {
            session.batcher.add(this);
        }
    }

    private Request.@Nullable Action nextAction() {
        if (released) {
            return inStore ? Request.Action.RELEASE : null;
        }
        return switch (state) {
            case NEW -> waits ? Request.Action.ENQUEUE : Request.Action.TRY;
            case WAITING -> wantsCheck ? Request.Action.CHECK : null;
            case GRANTED -> wantsUpdate ? Request.Action.UPDATE : null;
            case ENTERING, ENDED -> null;
        };
    }

    /** What to send now, if anything. */
    @Nullable
    Request draw() {
        Request.Action action = nextAction();
        if (action == null) {
            return null;
        }
        sent = action;
        wantsCheck = false;
        wantsUpdate = false;
        if (state == State.NEW) {
            state = State.ENTERING;
            storeToken = session.tokens.floor();
            inStore = true;
        }
        boolean inTurn = nextInTurn;
        nextInTurn = false;
        return new Request(action, claim, hasToken ? storeToken + Math.max(firstPass, passes) : 0, inTurn);
    }

    /** The answer to what {@link #draw} returned. */
    void answer(Outcome outcome, long now) {
        Request.Action action = requireNonNull(sent);
        sent = null;
        boolean entering = action == Request.Action.ENQUEUE || action == Request.Action.TRY;
        if (outcome instanceof Outcome.Failed failed) {
            failedTo(action, entering, failed.cause());
        } else if (action == Request.Action.RELEASE) {
            inStore = false;
        } else if (outcome instanceof Outcome.Gone) {
            gone(action);
        } else if (action == Request.Action.UPDATE) {
            if (!wantsUpdate && !released) {
                confirm();
            }
        } else if (outcome instanceof Outcome.Granted granted) {
            extend(granted.expiresAt(), now);
            firstPass = granted.pass();
            grant(granted.token());
        } else if (outcome instanceof Outcome.Kept kept) {
            extend(kept.expiresAt(), now);
            queue(now);
        }
        if (isOver()) {
            finish();
        } else if (!(outcome instanceof Outcome.Failed) || failures < 2) {
            line();
        }
    }

    private void failedTo(Request.Action action, boolean entering, LockException cause) {
        if (entering) {
            echoes = cause instanceof LockConfigException ? 0 : ECHOES;
            fail(cause);
        } else if (action == Request.Action.CHECK && cause instanceof LockConfigException) {
            fail(cause);
        } else if (action != Request.Action.CHECK) {
            wantsUpdate = true;
            // The first retry goes at once. After that the caller stops waiting, and each tick tries again.
            if (++failures >= 2) {
                confirm();
            }
        }
    }

    private void gone(Request.Action action) {
        if (action != Request.Action.TRY) {
            vanished();
            return;
        }
        inStore = false;
        if (!released && state != State.ENDED) {
            released = true;
            owner.busy();
        }
    }

    private void queue(long now) {
        if (state != State.ENTERING || released) {
            return;
        }
        state = State.WAITING;
        if (!waits) {
            // Busy is reported once the claim is out of the way, so that the caller's next attempt does not meet it.
            CompletableFuture<Void> withdrawn = new CompletableFuture<>();
            Stages.after(withdrawn, () -> session.guard.run(owner::busy));
            release(0, false, withdrawn);
        } else if (hasToken) {
            pushed(storeToken, now);
        } else {
            owner.queued();
        }
    }

    /** The store says, outside any answer, that the claim is granted. */
    void pushed(long token, long now) {
        if (state == State.ENTERING && (hasToken || token > storeToken)) {
            storeToken = token;
            hasToken = true;
        } else if (state == State.WAITING && now - validUntil < 0) {
            grant(token);
        } else {
            check();
        }
    }

    private void grant(long token) {
        if (state != State.ENTERING && state != State.WAITING) {
            return;
        }
        boolean fell = !hasToken && firstPass == 0 && token <= storeToken;
        storeToken = token;
        hasToken = true;
        if (released) {
            return;
        }
        if (fell) {
            session.tokensFellTo(token);
            return;
        }
        session.tokens.saw(token);
        LockException refusal = session.refusal(claim.name());
        state = State.GRANTED;
        term = session.termFor(claim.name());
        if (refusal != null) {
            fail(refusal);
        } else {
            session.watch.whenIdentified(this::announce);
        }
    }

    private void announce() {
        if (!isGranted()) {
            return;
        }
        if (isValid(session.link.scheduler.nanoTime())) {
            owner.granted();
        } else {
            fail(new LockUnavailableException("the lease from " + session.link + " ran out before its grant arrived"));
        }
    }

    /** The store confirmed the claim until {@code expiresAt}. A grant that has lapsed stays lapsed. */
    void extend(long expiresAt, long now) {
        long until = expiresAt - session.marginNanos;
        if (until - validUntil > 0 && (state != State.GRANTED || now - validUntil < 0)) {
            validUntil = until;
        }
    }

    void vanished() {
        fail(new LockUnavailableException("its claim is no longer in " + session.link));
    }

    void fail(LockException cause) {
        if (state != State.ENDED && !released) {
            state = State.ENDED;
            term = null;
            owner.failed(cause);
        }
    }

    boolean hasLapsed(long now) {
        return isGranted() && !isValid(now);
    }

    /** Notices a lapse. */
    void expire(long now) {
        if (hasLapsed(now)) {
            fail(session.lapse());
        }
    }

    /** With each heartbeat, releases again a claim that may have landed late. */
    void echo() {
        if (isOver() && echoes > 0) {
            echoes--;
            inStore = true;
            line();
        }
    }

    boolean isStuck() {
        return released && inStore && failures > 0;
    }

    boolean isOver() {
        return released && !inStore;
    }

    /** Whether the store may still have the claim. */
    boolean isInStore() {
        return inStore;
    }

    private void finish() {
        confirm();
        session.settled(this, echoes == 0);
    }

    /** Lets whoever waits for its last update or release go on. */
    void confirm() {
        CompletableFuture<Void> waiting = done;
        done = null;
        if (waiting != null) {
            session.guard.later(() -> waiting.complete(null));
        }
    }
}
