package dev.holdfast.local;

import dev.holdfast.LockLostException;
import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One holder's time with a grant, however often its thread re-enters. It is the one object that the application's threads
 * and the engine loop both change, and they do so with single atomic steps, so neither ever waits for the other.
 *
 * <table>
 *   <caption>States</caption>
 *   <tr><th>State</th><th>Set by</th><th>Then the loop</th></tr>
 *   <tr><td>OPEN</td><td>the grant</td><td>renews its claim</td></tr>
 *   <tr><td>CLOSED</td><td>the last handle's close, if the lease still runs</td><td>passes the grant on, or releases it</td></tr>
 *   <tr><td>LOST</td><td>whichever thread first sees that it is not valid</td><td>gives the cause, and runs the callbacks</td></tr>
 * </table>
 *
 * <p>A race: waking a waiter takes longer than most holds. So a holder that closes while a local writer waits tells the
 * loop, and then <em>offers</em> the grant. A thread that is already running may {@linkplain #takeOffer take it} with one
 * compare-and-set; the loop {@linkplain #withdrawOffer withdraws it} with another. If the loop loses, it learns of the new
 * holder there, before any task of that holder's. After {@link #MOST_OVERTAKES} in a row no offer is made.
 */
final class HoldState {
    private static final int MOST_OVERTAKES = 64;

    private enum State {
        OPEN,
        CLOSED,
        LOST
    }

    private enum Offer {
        MADE,
        WITHDRAWN
    }

    /** A loss callback, which ends with the handle that it was given to. */
    record Callback(OpenHold handle, Runnable task) {}

    private static final VarHandle DEPTH = field("depth", int.class);
    private static final VarHandle STATE = field("state", State.class);
    private static final VarHandle SUCCESSOR = field("successor", Object.class);

    private final OpenHolds holds;
    private final LocalClaim claim;
    private final Asker asker;
    private final int pass;
    private final long grantedAt;
    private int overtakes;

    /** Whether only the owner opens and closes its handles, so that counting them needs no atomic update. */
    private boolean confined;

    private int depth = 1;
    private volatile State state = State.OPEN;

    /** Null, an {@link Offer}, or the hold that took the offer. */
    private volatile @Nullable Object successor;

    private volatile @Nullable String lossCause;
    private volatile boolean closeExpected;
    private volatile boolean closeFailed;

    // In the engine loop.
    private List<Callback> callbacks = List.of();
    private @Nullable Runnable cancelTimer;

    HoldState(OpenHolds holds, LocalClaim claim, Asker asker, int pass, long now) {
        this.holds = holds;
        this.claim = claim;
        this.asker = asker;
        this.pass = pass;
        this.grantedAt = now;
        this.confined = asker.caller().wantsOneName();
    }

    private static VarHandle field(String name, Class<?> type) {
        return ConstantBootstraps.fieldVarHandle(MethodHandles.lookup(), name, VarHandle.class, HoldState.class, type);
    }

    UseCaseContext context() {
        return holds.context();
    }

    LocalClaim claim() {
        return claim;
    }

    Asker asker() {
        return asker;
    }

    LockSpec spec() {
        return asker.spec();
    }

    int pass() {
        return pass;
    }

    long token() {
        return claim.token(pass);
    }

    long grantedAt() {
        return grantedAt;
    }

    long maxHoldNanos() {
        return spec().options().maxHoldNanos();
    }

    @Nullable
    Thread owner() {
        return asker.caller().thread();
    }

    boolean belongsTo(Thread thread) {
        return owner() == thread && !isAbandoned();
    }

    /** Whether the call that was to return it, or to close it, has thrown instead. */
    boolean isAbandoned() {
        return closeFailed || asker.caller().hasLeft();
    }

    boolean isConfined() {
        return confined;
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    boolean isLost() {
        return state == State.LOST;
    }

    /** On the owner's thread: whether it has yet to close its last handle. */
    boolean hasHandles() {
        return (int) DEPTH.getVolatile(this) > 0;
    }

    /** An invalid hold is marked lost before this returns, so it cannot be seen as valid again. */
    boolean isValid() {
        if (state != State.OPEN) {
            return false;
        }
        if (isInTime(context().now())) {
            return true;
        }
        if (STATE.compareAndSet(this, State.OPEN, State.LOST)) {
            context().loop().submit(() -> holds.check(this));
        }
        return false;
    }

    boolean hasReachedMaxHold(long now) {
        return now - grantedAt >= maxHoldNanos();
    }

    private boolean isInTime(long now) {
        return !hasReachedMaxHold(now) && claim.isValid(now);
    }

    /**
     * Gives the owner another handle. Null if the hold is lost, or ending: the engine may discard a composite lock's part
     * while its owner asks for it again.
     *
     * <p>A lease is not held against the clock here, which would double the cost. The tick marks a lapse well before a
     * rival can be granted, unless the whole process is paused; and a pause just before this call is no different from
     * one just after it. The handle's {@code isValid} and {@code close} do read the clock.
     *
     * @param asPart whether the handle is for a composite lock, which may close it on another thread
     */
    @Nullable
    OpenHold enter(boolean asPart) {
        if (state != State.OPEN || (maxHoldNanos() != HoldOptions.FOREVER && !isValid())) {
            return null;
        }
        OpenHold handle = new HoldHandle(this);
        if (confined) {
            confined = !asPart;
            depth++;
            return handle;
        }
        int before = (int) DEPTH.getVolatile(this);
        while (before > 0 && !DEPTH.compareAndSet(this, before, before + 1)) {
            before = (int) DEPTH.getVolatile(this);
        }
        return before > 0 ? handle : null;
    }

    /** On the owner's thread: see {@link OpenHold#expectClose}. A re-entry says nothing of the outer handle. */
    void expectClose() {
        if (depth == 1) {
            closeExpected = true;
        }
    }

    /** Whether its owner may mean never to close it, as some do with a fixed lease. */
    boolean mayBeLeftToExpire() {
        return maxHoldNanos() != HoldOptions.FOREVER && !closeExpected;
    }

    /** Closes one handle. The result completes when rivals can see it; a lost hold does not wait for that. */
    CompletableFuture<Void> exit(OpenHold handle, boolean hasCallbacks) {
        if ((confined ? depth-- : (int) DEPTH.getAndAdd(this, -1)) == 1) {
            try {
                return close();
            } catch (Error outOfStackOrMemory) {
                closeFailed = true;
                throw outOfStackOrMemory;
            }
        }
        if (hasCallbacks) {
            context().loop().submit(() -> forgetCallbacks(handle));
        }
        return isValid() ? OpenHold.RELEASED : CompletableFuture.failedFuture(lost());
    }

    private CompletableFuture<Void> close() {
        long now = context().now();
        STATE.compareAndSet(this, State.OPEN, isInTime(now) ? State.CLOSED : State.LOST);
        boolean passes = spec().mode().isExclusive() && claim.isAwaitedByWriter() && claim.canPass(pass, now);
        boolean offers = passes && overtakes < MOST_OVERTAKES && !isLost();
        CompletableFuture<Void> done = new CompletableFuture<>();
        Runnable closed = () -> holds.closed(this, done);
        if (offers && claim.lock().areOffersTaken()) {
            // A loop that woke at once would withdraw the offer before this thread came back for it.
            context().loop().submitSoon(closed);
        } else {
            context().loop().submit(closed);
        }
        if (isLost()) {
            return CompletableFuture.failedFuture(lost());
        }
        if (offers) {
            SUCCESSOR.compareAndSet(this, null, Offer.MADE);
        }
        return passes ? OpenHold.RELEASED : done;
    }

    /** The next hold of the grant, for a caller that comes while it is on offer; null otherwise. */
    @Nullable
    HoldState takeOffer(Asker taker) {
        if (successor != Offer.MADE || !claim.canPass(pass, taker.askedAt())) {
            return null;
        }
        HoldState next = new HoldState(holds, claim, taker, pass + 1, taker.askedAt());
        next.overtakes = overtakes + 1;
        return SUCCESSOR.compareAndSet(this, Offer.MADE, next) ? next : null;
    }

    void onLost(OpenHold handle, Runnable task) {
        context().loop().submit(() -> holds.onLost(this, new Callback(handle, task)));
    }

    /** Waits for the loop to give a loss its cause, if it has not yet. That takes no I/O. */
    void awaitLossCause() {
        if (isLost() && lossCause == null) {
            context().loop().call(() -> {
                holds.check(this);
                return true;
            });
        }
    }

    LockLostException lost() {
        awaitLossCause();
        return new LockLostException("Lock " + spec().name() + " on "
                + context().store() + " with token " + token() + (isLost() ? " was lost: " + lossCause : " is closed"));
    }

    // From here on, in the engine loop.

    boolean isOnOffer() {
        return successor == Offer.MADE;
    }

    /** Makes sure that nobody else takes the grant from this hold. Returns the hold that has, the first time. */
    @Nullable
    HoldState withdrawOffer() {
        return SUCCESSOR.getAndSet(this, Offer.WITHDRAWN) instanceof HoldState taker ? taker : null;
    }

    void markClosed() {
        STATE.compareAndSet(this, State.OPEN, State.CLOSED);
    }

    /** False if it was closed first. */
    boolean markLost() {
        STATE.compareAndSet(this, State.OPEN, State.LOST);
        return isLost();
    }

    boolean hasLossCause() {
        return lossCause != null;
    }

    void setLossCause(String cause) {
        lossCause = cause;
    }

    List<Callback> callbacks() {
        return callbacks;
    }

    void setCallbacks(Stream<Callback> next) {
        callbacks = next.toList();
    }

    private void forgetCallbacks(OpenHold handle) {
        setCallbacks(callbacks.stream().filter(callback -> !callback.handle().equals(handle)));
    }

    /** Cancels the timer of its {@code maxHold}, if it has one, and keeps another. */
    void replaceTimer(@Nullable Runnable cancelNext) {
        if (cancelTimer != null) {
            cancelTimer.run();
        }
        cancelTimer = cancelNext;
    }
}
