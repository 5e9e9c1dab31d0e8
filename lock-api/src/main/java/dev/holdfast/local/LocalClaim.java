package dev.holdfast.local;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import dev.holdfast.store.ClaimDetails;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A group's claim, and once it is granted, the holders who share it or pass it on. {@link LocalLock} changes it. Any
 * thread may call {@link #isValid}, {@link #token}, {@link #canPass} and {@link #isAwaitedByWriter}.
 */
final class LocalClaim implements ClaimHandle.Listener {
    private static final long TURN_NANOS = Outcome.Granted.TURN.toNanos();

    private final LocalLock lock;
    private final ClaimHandle handle;
    private final boolean fair;
    private Mode mode;
    private List<HoldState> holders = List.of();

    /** Null once the claim is granted or over. */
    private @Nullable WaiterGroup group;

    /** Whose details the store has. Null if they are out of date, as after a hand-off. */
    private @Nullable Asker shown;

    private long firstToken;
    private long grantedAt;

    /** The pass of the latest holder, or of the first one to come. */
    private int pass;

    private boolean used;
    private boolean over;
    private volatile boolean hasReader;

    LocalClaim(LocalLock lock, WaiterGroup group, Waiter first, ClaimSource source, String details) {
        this.lock = lock;
        this.group = group;
        this.shown = first.asker();
        this.mode = first.mode();
        this.fair = first.spec().fair();
        this.handle = source.open(
                new ClaimRequest(first.spec().name(), mode, details, first.waits(), mode.isExclusive() && !fair), this);
    }

    LocalLock lock() {
        return lock;
    }

    Mode mode() {
        return mode;
    }

    List<HoldState> holders() {
        return holders;
    }

    boolean isValid(long now) {
        return handle.isValid(now);
    }

    boolean isOver() {
        return over;
    }

    long token(int holdersPass) {
        return firstToken + holdersPass;
    }

    /** Whether a local waiter may count on this grant's release to start its own claim. */
    boolean isPassable() {
        return !fair && !over && !mode.isShared();
    }

    /** Whether the grant can go from the holder with this pass to one more. */
    boolean canPass(int holdersPass, long now) {
        return !fair && holdersPass < Outcome.Granted.PASSES && now - grantedAt < TURN_NANOS && handle.isValid(now);
    }

    boolean canPassOn(long now) {
        return isPassable() && canPass(pass, now);
    }

    /** Whether the first local waiter could take over from this grant's exclusive holder. */
    boolean isAwaitedByWriter() {
        return !hasReader && lock.isAwaitedByWriter();
    }

    /** The pass for a waiter that is given the grant now. */
    int nextPass() {
        return used && !mode.isShared() ? pass + 1 : pass;
    }

    /** The pass for a read hold of the thread that has the exclusive one. */
    int currentPass() {
        return pass;
    }

    void addHolder(HoldState hold) {
        boolean described = used ? hold.pass() == pass : hold.asker().equals(shown) && handle.showsToken();
        shown = described ? shown : null;
        hasReader = hasReader || hold.spec().mode().isShared();
        used = true;
        pass = hold.pass();
        holders = Few.with(holders, hold);
    }

    /** False if it was no holder. */
    boolean removeHolder(HoldState hold) {
        int before = holders.size();
        holders = Few.without(holders, hold);
        hasReader = hasReader && !holders.isEmpty();
        return holders.size() < before;
    }

    /** Whether the store shows someone else as the holder. */
    boolean needsShowing() {
        return shown == null && !over && !holders.isEmpty();
    }

    /** Lets the store show who holds it now, and in which mode. */
    void show(Mode next, UseCaseContext context, CompletableFuture<Void> done) {
        Asker holder = holders.getFirst().asker();
        mode = next;
        shown = holder;
        handle.update(mode, ClaimDetails.withToken(context.details(holder), token(pass), pass), pass, done);
    }

    /** {@code done} completes when rivals can see it. */
    void release(long now, CompletableFuture<Void> done) {
        boolean inTurn = mode.isExclusive() && firstToken != 0 && canPassOn(now);
        group = null;
        over = true;
        handle.release(pass, inTurn, done);
    }

    @Override
    public void queued() {
        if (group != null && lock.isLive()) {
            lock.queued(group);
        }
    }

    @Override
    public void granted() {
        firstToken = handle.token();
        if (firstToken == 0) {
            failed(new LockUnavailableException("its claim is older than the move of its store"));
        } else if (lock.isLive()) {
            WaiterGroup asking = requireNonNull(group);
            group = null;
            pass = handle.firstPass();
            grantedAt = lock.now();
            lock.granted(asking, this);
        }
    }

    @Override
    public void busy() {
        if (group != null && lock.isLive()) {
            lock.denied(group, this, null);
        }
    }

    @Override
    public void failed(LockException cause) {
        if (group == null) {
            over = true;
            lock.lost(this, cause);
        } else if (lock.isLive()) {
            lock.denied(group, this, cause);
        }
    }
}
