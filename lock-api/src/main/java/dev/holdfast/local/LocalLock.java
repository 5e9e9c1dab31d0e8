package dev.holdfast.local;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that one client has and wants of one name, and every change to that. It exists only while there is some. Apart from
 * the look-ups at the top, it runs in the engine loop.
 *
 * <table>
 *   <caption>The groups in which waiters stand. Each has one claim out at most</caption>
 *   <tr><th>Group</th><th>Who</th><th>Served by</th></tr>
 *   <tr><td>{@code queue}</td><td>callers who wait</td><td>its claim, or a grant that a local holder passes on</td></tr>
 *   <tr><td>{@code attempts}</td><td>callers who do not wait</td><td>its claim</td></tr>
 *   <tr><td>one of {@code fair}</td><td>one caller of a fair lock</td><td>its claim</td></tr>
 * </table>
 *
 * <p>When a holder leaves within the grant's turn, the grant passes to the first waiter in the queue, with no I/O. A thread
 * that is already running may take it first, as {@link HoldState} explains.
 */
final class LocalLock {
    private static final VarHandle LAST_WRITER = ConstantBootstraps.fieldVarHandle(
            MethodHandles.lookup(), "lastWriter", VarHandle.class, LocalLock.class, HoldState.class);

    /**
     * What all of a table's names share while the client is connected.
     *
     * @param onIdle takes a name that has no waiter and no grant left
     */
    record Shared(
            UseCaseContext context, ClaimSource source, Waiters waiters, OpenHolds holds, Consumer<LocalLock> onIdle) {}

    private final Shared shared;
    private final Name name;
    private List<LocalClaim> grants = List.of();
    private @Nullable WaiterGroup queue;
    private @Nullable WaiterGroup attempts;
    private @Nullable Set<WaiterGroup> fair;
    private long rivalSeenAt;
    private volatile boolean awaitedByWriter;
    private volatile boolean offersAreTaken;
    private volatile @Nullable HoldState lastWriter;
    private volatile @Nullable Map<Thread, HoldState> readers;

    LocalLock(Shared shared, Name name, long before) {
        this.shared = shared;
        this.name = name;
        this.rivalSeenAt = before - 1;
    }

    Name name() {
        return name;
    }

    long now() {
        return shared.context().now();
    }

    /** A thread's latest hold on one side of the lock. It may have ended. */
    @Nullable
    HoldState holdOf(Thread thread, boolean read) {
        Map<Thread, HoldState> byThread = readers;
        HoldState hold = !read ? lastWriter : byThread == null ? null : byThread.get(thread);
        return hold != null && hold.belongsTo(thread) ? hold : null;
    }

    boolean isAwaitedByWriter() {
        return awaitedByWriter;
    }

    /** Whether a running thread took the last offer. */
    boolean areOffersTaken() {
        return offersAreTaken;
    }

    /** Takes the grant that its last holder has just offered. Null if there is none. */
    @Nullable
    OpenHold overtake(Asker asker) {
        HoldState last = lastWriter;
        HoldState next = last == null ? null : last.takeOffer(asker);
        if (next == null) {
            return null;
        }
        LAST_WRITER.compareAndSet(this, last, next);
        return new HoldHandle(next);
    }

    // From here on, in the engine loop.

    /** False once the client has discarded this state. Nothing changes it then. */
    boolean isLive() {
        return shared.source().equals(shared.context().source());
    }

    List<HoldState> holders() {
        return grants.stream().flatMap(grant -> grant.holders().stream()).toList();
    }

    void join(Waiter waiter) {
        WaiterGroup group;
        if (!waiter.waits()) {
            attempts = attempts == null ? new WaiterGroup(false) : attempts;
            group = attempts;
        } else if (!waiter.spec().fair()) {
            queue = queue == null ? new WaiterGroup(true) : queue;
            group = queue;
        } else {
            fair = fair == null ? new LinkedHashSet<>() : fair;
            group = new WaiterGroup(true);
            fair.add(group);
        }
        group.add(waiter);
        advance(group);
    }

    /** A waiter's deadline has come. It is busy if a rival was confirmed, and unavailable otherwise. */
    void expire(Waiter waiter, WaiterGroup group) {
        Waiters waiters = shared.waiters();
        LockException trouble =
                group.failure() != null ? group.failure() : shared.source().trouble(name, now());
        boolean mayWait = waiter.waits() && trouble == null;
        boolean busy = hasLocalRival(waiter.mode())
                || (mayWait
                        && (group.isBehindRival()
                                || rivalSeenAt - waiter.asker().askedAt() >= 0));
        if (!busy && mayWait && !waiter.isInOvertime()) {
            waiters.startOvertime(waiter, LockTable.OVERTIME_NANOS);
            return;
        }
        waiters.decide(waiter);
        CompletableFuture<Void> withdrawal = withdrawIfUnwanted(group);
        if (!busy) {
            String silent = shared.context().store() + " has not answered";
            waiters.refuse(waiter, trouble != null ? trouble : new LockUnavailableException(silent));
        } else if (withdrawal == null || trouble != null) {
            waiters.refuse(waiter, null);
        } else {
            // Let the claim get out of the way, so that whoever tries next does not take it for a rival.
            shared.context().loop().schedule(LockTable.OVERTIME_NANOS, () -> withdrawal.complete(null));
            shared.context().loop().after(withdrawal, () -> waiters.refuse(waiter, null));
        }
        changed(group);
    }

    void queued(WaiterGroup group) {
        group.claimQueued();
        rivalSeenAt = now();
        for (Waiter first = group.first(); first != null && first.isInOvertime(); first = group.first()) {
            shared.waiters().refuse(first, null);
        }
        advance(group);
    }

    void granted(WaiterGroup group, LocalClaim grant) {
        group.claimGranted();
        grants = Few.with(grants, grant);
        Waiter next = group.nextFor(grant);
        while (next != null) {
            give(grant, next);
            next = grant.mode().isShared() ? group.nextFor(grant) : null;
        }
        changed(group);
    }

    /** A claim is over without a grant: busy, or failed for {@code cause}. */
    void denied(WaiterGroup group, LocalClaim claim, @Nullable LockException cause) {
        claim.release(now(), new CompletableFuture<>());
        group.claimDenied(cause);
        if (!group.waits() || cause instanceof LockConfigException) {
            for (Waiter next = group.nextFor(claim); next != null; next = group.nextFor(claim)) {
                shared.waiters().refuse(next, cause);
            }
        } else {
            EngineLoop loop = shared.context().loop();
            loop.schedule(group.startBackoff(loop.scheduler().random()), () -> {
                group.endBackoff();
                if (group.first() != null && isLive()) {
                    advance(group);
                }
            });
        }
        advance(group);
    }

    void lost(LocalClaim grant, LockException cause) {
        for (HoldState holder : List.copyOf(grant.holders())) {
            shared.holds().lose(holder, String.valueOf(cause.getMessage()), OpenHolds.Linger.FOR_CALLBACKS);
        }
        if (isLive()) {
            advanceAll();
        }
    }

    private void give(LocalClaim grant, Waiter waiter) {
        HoldState hold = new HoldState(shared.holds(), grant, waiter.asker(), grant.nextPass(), now());
        if (waiter.mode().isExclusive()) {
            lastWriter = hold;
        }
        addHolder(grant, hold);
        shared.waiters().grant(waiter, new HoldHandle(hold));
    }

    /** Gives the thread that has the exclusive hold a read hold too, on the same grant. */
    OpenHold addReader(LocalClaim grant, Asker asker) {
        HoldState hold = new HoldState(shared.holds(), grant, asker, grant.currentPass(), now());
        addHolder(grant, hold);
        return new HoldHandle(hold);
    }

    private void addHolder(LocalClaim grant, HoldState hold) {
        Thread owner = hold.owner();
        if (owner != null && hold.spec().mode().isShared()) {
            Map<Thread, HoldState> byThread = Objects.requireNonNullElseGet(readers, ConcurrentHashMap::new);
            readers = byThread;
            byThread.put(owner, hold);
        }
        grant.addHolder(hold);
        shared.holds().add(hold);
    }

    /** Takes a holder off its grant. {@code done} completes when rivals can see that. */
    void leave(HoldState hold, CompletableFuture<Void> done) {
        LocalClaim grant = hold.claim();
        boolean unwanted = hold.isOnOffer();
        HoldState overtaker = hold.withdrawOffer();
        offersAreTaken = overtaker != null || (offersAreTaken && !unwanted);
        if (!isLive() || !grant.removeHolder(hold)) {
            done.complete(null);
            return;
        }
        Map<Thread, HoldState> byThread = readers;
        if (byThread != null && hold.owner() != null) {
            byThread.remove(hold.owner(), hold);
        }
        if (overtaker != null) {
            rivalSeenAt = now();
            LAST_WRITER.compareAndSet(this, hold, overtaker);
            addHolder(grant, overtaker);
            shared.holds().check(overtaker);
            done.complete(null);
        } else if (grant.holders().isEmpty()) {
            passOrRelease(grant, done);
        } else if (hold.spec().mode().isExclusive() && !grant.isOver()) {
            grant.show(Mode.SHARED, shared.context(), done);
        } else {
            done.complete(null);
        }
        advanceAll();
    }

    private void passOrRelease(LocalClaim grant, CompletableFuture<Void> done) {
        Waiter first = queue == null ? null : queue.first();
        if (first != null && !(first.mode().isShared() && grant.mode().isShared())) {
            rivalSeenAt = now();
        }
        if (first != null && first.mode().equals(grant.mode()) && grant.canPassOn(now())) {
            give(grant, first);
            done.complete(null);
        } else {
            grants = Few.without(grants, grant);
            grant.release(now(), done);
        }
    }

    /** Looks again at everything, after a change to one group. */
    void changed(WaiterGroup group) {
        advance(group);
        advanceAll();
    }

    private void advanceAll() {
        if (queue != null) {
            advance(queue);
        }
        if (attempts != null) {
            advance(attempts);
        }
        retireIfIdle();
    }

    /** Makes a group's claim match its first waiter. */
    private void advance(WaiterGroup group) {
        Waiter first = group.first();
        while (!group.waits() && first != null && hasLocalRival(first.mode())) {
            shared.waiters().refuse(first, null);
            first = group.first();
        }
        var _ = withdrawIfUnwanted(group);
        if (group == queue) {
            awaitedByWriter = first != null && first.mode().isExclusive();
        }
        if (first == null) {
            drop(group);
        } else if (group.needsClaim() && !(group == queue && awaitedByWriter && hasGrantToPass())) {
            String details = shared.context().details(first.asker());
            group.claimed(
                    new LocalClaim(this, group, first, shared.source(), details),
                    shared.waiters().lastArrival());
        }
    }

    /** Withdraws a claim that is no longer for the group's first waiter, and returns that withdrawal. */
    private @Nullable CompletableFuture<Void> withdrawIfUnwanted(WaiterGroup group) {
        LocalClaim claim = group.claim();
        if (claim == null || group.nextFor(claim) != null) {
            return null;
        }
        CompletableFuture<Void> withdrawal = new CompletableFuture<>();
        claim.release(now(), withdrawal);
        group.claimWithdrawn();
        return withdrawal;
    }

    private void drop(WaiterGroup group) {
        if (group == queue) {
            queue = null;
        } else if (group == attempts) {
            attempts = null;
        } else if (fair != null && fair.remove(group) && fair.isEmpty()) {
            fair = null;
        }
        retireIfIdle();
    }

    private void retireIfIdle() {
        if (queue == null && attempts == null && fair == null && grants.isEmpty()) {
            shared.onIdle().accept(this);
        }
    }

    /** Whether a writer needs no claim yet, because this client has the lock and may pass it on. */
    private boolean hasGrantToPass() {
        for (LocalClaim grant : grants) {
            if (grant.mode().isExclusive() && grant.isPassable()) {
                return true;
            }
        }
        return false;
    }

    /** Whether this client's own valid grants leave no room for {@code mode}. */
    private boolean hasLocalRival(Mode mode) {
        int permits = 0;
        for (LocalClaim grant : grants) {
            Mode held = grant.mode();
            boolean conflicts = mode.isPermit() ? !held.isPermit() : !(mode.isShared() && held.isShared());
            if ((conflicts || (mode.isPermit() && mode.equals(held)))
                    && grant.isValid(now())
                    && (conflicts || ++permits == mode.code())) {
                return true;
            }
        }
        return false;
    }
}
