package dev.holdfast.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.store.StoreConnection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One claim in one store. It has at most one request out, and works out the next only when a batch is drawn up, so a
 * claim that is released before it was sent costs nothing. An id is offered to the store once: after an unknown outcome it
 * is released.
 *
 * <table>
 *   <caption>States. The claim can be released in each, and then sends only {@code RELEASE}</caption>
 *   <tr><th>State</th><th>Sends</th><th>Next</th></tr>
 *   <tr><td>NEW</td><td>ENQUEUE or TRY</td><td>ENTERING</td></tr>
 *   <tr><td>ENTERING</td><td>nothing, until that is answered</td><td>WAITING, GRANTED or ENDED</td></tr>
 *   <tr><td>WAITING</td><td>CHECK, when it is woken</td><td>GRANTED or ENDED</td></tr>
 *   <tr><td>GRANTED</td><td>UPDATE, when its details change</td><td>ENDED</td></tr>
 *   <tr><td>ENDED</td><td>nothing</td><td></td></tr>
 * </table>
 *
 * <p>A race: the store's notice of a grant can overtake its answer to the {@code ENQUEUE}. An ENTERING claim only notes
 * the token. When the answer says that it is queued, and brings its lease, the claim is granted at once.
 */
final class StoreClaim implements ClaimHandle {
    /** The table that keeps a claim. */
    interface Table {
        StoreConnection connection();

        GrantGate gate();

        /** The claim has a request for the next batch. */
        void send(StoreClaim claim);

        /** The claim's state has changed. */
        void changed(StoreClaim claim);
    }

    private enum State {
        NEW,
        ENTERING,
        WAITING,
        GRANTED,
        /** It failed or was lost, and its listener has been told. */
        ENDED
    }

    /** How many heartbeats repeat the release of a claim that could still land after it. */
    private static final int RELEASE_REPEATS = 5;

    private final Table table;
    private final boolean waits;
    private final Listener listener;
    private Claim claim;
    private State state = State.NEW;

    /** The store's token, once it {@link #hasToken}. Until then, to save heap, the {@link TokenWatch#floor} for it. */
    private long storeToken;

    private boolean hasToken;
    private int firstPass;
    private int passes;
    private int repeats;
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
    private volatile @Nullable RegistrationLease registration;

    /** Whether it is in one of the batcher's queues. */
    private boolean inBatcher;

    StoreClaim(Table table, ClaimRequest request, Listener listener) {
        this.table = table;
        this.claim = new Claim(request.name(), table.connection().newClaimId(), request.mode(), request.details());
        this.waits = request.waits();
        this.nextInTurn = waits && request.inTurn();
        this.listener = listener;
        this.validUntil = now();
    }

    private long now() {
        return table.connection().loop().now();
    }

    /** The claim as the store has it, or is about to. */
    Claim stored() {
        return claim;
    }

    Name name() {
        return claim.name();
    }

    String id() {
        return claim.id();
    }

    /** Notes that it joins a queue of the batcher's, which it leaves at {@link #draw}. False if it is in one already. */
    boolean joinBatcher() {
        boolean joins = !inBatcher;
        inBatcher = true;
        return joins;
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
        RegistrationLease current = registration;
        return current != null && now - validUntil < 0 && current.isValid(now);
    }

    @Override
    public long token() {
        return table.gate().handOut(name(), storeToken);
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
        registration = null;
        request(passesSoFar, whenDone);
        if (state == State.NEW || (!inStore && sent == null)) {
            confirm();
        }
        table.changed(this);
    }

    private void request(int passesSoFar, CompletableFuture<Void> whenDone) {
        CompletableFuture<Void> earlier = done;
        if (earlier != null) {
            Futures.after(whenDone, () -> earlier.complete(null));
        }
        done = whenDone;
        passes = passesSoFar;
        failures = 0;
        sendIfDue();
    }

    /** Asks the store again whether it is this claim's turn. */
    void check() {
        if (state == State.ENTERING || state == State.WAITING) {
            wantsCheck = true;
            sendIfDue();
        }
    }

    /** Joins the next batch, if it has something to send and nothing out. */
    void sendIfDue() {
        if (sent == null && state != State.NEW && nextAction() != null) {
            table.send(this);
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
        inBatcher = false;
        Request.Action action = nextAction();
        if (action == null) {
            return null;
        }
        sent = action;
        wantsCheck = false;
        wantsUpdate = false;
        if (state == State.NEW) {
            state = State.ENTERING;
            storeToken = table.gate().tokenFloor();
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
            table.connection().loop().expectCaller(true);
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
            queue();
        }
        if (isOver()) {
            confirm();
        } else if (!(outcome instanceof Outcome.Failed) || failures < 2) {
            sendIfDue();
        }
        table.changed(this);
    }

    private void failedTo(Request.Action action, boolean entering, LockException cause) {
        if (entering) {
            repeats = cause instanceof LockConfigException ? 0 : RELEASE_REPEATS;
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
            listener.busy();
        }
    }

    private void queue() {
        if (state != State.ENTERING || released) {
            return;
        }
        state = State.WAITING;
        if (!waits) {
            // Busy is reported once the claim is out of the way, so that the caller's next attempt does not meet it.
            CompletableFuture<Void> withdrawn = new CompletableFuture<>();
            table.connection().loop().after(withdrawn, listener::busy);
            release(0, false, withdrawn);
        } else if (hasToken) {
            pushed(storeToken);
        } else {
            listener.queued();
        }
    }

    /** The store says, outside any answer, that the claim is granted. */
    void pushed(long token) {
        if (state == State.ENTERING && (hasToken || token > storeToken)) {
            storeToken = token;
            hasToken = true;
        } else if (state == State.WAITING && now() - validUntil < 0) {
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
            // A store that has replaced this one may bring a base that makes its token high enough.
            table.gate().whenIdentified(() -> table.gate().tokensFellTo(token));
            return;
        }
        LockException refusal = table.gate().admit(name(), token);
        state = State.GRANTED;
        registration = table.gate().leaseFor(name());
        table.changed(this);
        if (refusal != null) {
            fail(refusal);
        } else {
            table.gate().whenIdentified(this::announce);
        }
    }

    private void announce() {
        if (!isGranted()) {
            return;
        }
        if (isValid(now())) {
            table.connection().loop().expectCaller(true);
            listener.granted();
        } else {
            fail(new LockUnavailableException(
                    "the lease from " + table.connection() + " ran out before its grant arrived"));
        }
    }

    /** The store confirmed the claim until {@code expiresAt}. A grant that has lapsed stays lapsed. */
    void extend(long expiresAt, long now) {
        long until = expiresAt - table.connection().marginNanos();
        if (until - validUntil > 0 && (state != State.GRANTED || now - validUntil < 0)) {
            validUntil = until;
        }
    }

    void vanished() {
        fail(new LockUnavailableException("its claim is no longer in " + table.connection()));
    }

    void fail(LockException cause) {
        if (state != State.ENDED && !released) {
            state = State.ENDED;
            registration = null;
            table.changed(this);
            listener.failed(cause);
        }
    }

    boolean hasLapsed(long now) {
        return isGranted() && !isValid(now);
    }

    /** With each heartbeat, releases again a claim that may have landed late. */
    void repeatRelease() {
        if (isOver() && repeats > 0) {
            repeats--;
            inStore = true;
            sendIfDue();
        }
    }

    /** Whether its update or release has failed, and each tick should send it again. */
    boolean needsRetry() {
        return failures > 0 && nextAction() != null;
    }

    /** Whether the store surely has it no more, and never will. */
    boolean isForgettable() {
        return isOver() && repeats == 0;
    }

    boolean isOver() {
        return released && !inStore;
    }

    /** Whether the store may still have the claim. */
    boolean isInStore() {
        return inStore;
    }

    /** Lets whoever waits for its last update or release go on. */
    void confirm() {
        CompletableFuture<Void> waiting = done;
        done = null;
        if (waiting != null) {
            table.connection().loop().submit(() -> waiting.complete(null));
        }
    }
}
