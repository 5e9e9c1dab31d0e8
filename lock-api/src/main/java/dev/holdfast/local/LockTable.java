package dev.holdfast.local;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.StoreStatus;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.config.UseCase;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.spi.Name;
import dev.holdfast.store.StoreConnection;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The names that one use case of one client holds or waits for. It is where a call leaves the application's thread: all
 * but re-entry and the taking of an offer go on in the engine loop.
 */
public final class LockTable {
    /** How far past its deadline a wait may run, for a healthy store's first answer or to withdraw its claim. */
    public static final long OVERTIME_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final UseCaseContext context;
    private final EngineLoop loop;
    private final Map<Name, LocalLock> locks = new ConcurrentHashMap<>();
    private final Waiters waiters;
    private final OpenHolds holds;
    private final LostHolds lostHolds;
    private final Consumer<Waiter> onCancel;
    private volatile boolean closing;
    private volatile boolean ticking = true;

    // In the engine loop.
    private LocalLock.@Nullable Shared shared;
    private Runnable onChange = () -> {};

    /** A table that serves no waiter until it is {@linkplain #attach attached}. The first store is that of the {@code url}. */
    public LockTable(UseCase useCase, EngineLoop loop, Events events, List<StoreConnection> stores) {
        this.context = new UseCaseContext(useCase, loop, events, stores);
        this.loop = loop;
        this.waiters = new Waiters(context, this::expire);
        this.lostHolds = new LostHolds(context);
        this.holds = new OpenHolds(context, lostHolds, () -> onChange.run());
        this.onCancel = waiter -> loop.submit(() -> withdraw(waiter));
        loop.submit(this::tick);
        loop.repeat(context.store().tickNanos(), () -> ticking, this::tick);
    }

    /** The use case's settings, stores and loop. */
    public UseCaseContext context() {
        return context;
    }

    /** How many holds are open. */
    public int holdCount() {
        return holds.count();
    }

    /** What a call on a closed client throws. */
    public static IllegalStateException closed() {
        return new IllegalStateException("The lock client is closed");
    }

    /**
     * The calling thread's own hold again, if it has one that serves.
     *
     * @param asPart whether the handle is for a composite lock, which may close it on another thread
     * @throws dev.holdfast.LockLostException if it has one that is lost
     */
    public @Nullable OpenHold reenter(LockSpec spec, boolean asPart) {
        if (spec.mode().isPermit()) {
            return null;
        }
        LocalLock lock = locks.get(spec.name());
        OpenHold again = lock == null ? null : reenter(lock, spec, asPart);
        if (again == null) {
            lostHolds.check(spec);
        }
        return again;
    }

    private @Nullable OpenHold reenter(LocalLock lock, LockSpec spec, boolean asPart) {
        boolean read = spec.mode().isShared();
        HoldState same = lock.holdOf(Thread.currentThread(), read);
        if (same != null) {
            OpenHold again = same.enter(asPart);
            if (again != null) {
                return again;
            }
            same.awaitLossCause();
        }
        HoldState other = lock.holdOf(Thread.currentThread(), !read);
        if (other == null) {
            return null;
        }
        if (!other.isValid()) {
            other.awaitLossCause();
            return null;
        }
        if (!read) {
            throw new IllegalStateException("This thread has the read lock of " + spec.name()
                    + ", so it would wait for itself. Close the read hold before asking for the write lock.");
        }
        return readBeside(other, spec, new Caller(Thread.currentThread(), !asPart));
    }

    /** A writer may also read, on the same grant. */
    private @Nullable OpenHold readBeside(HoldState write, LockSpec spec, Caller caller) {
        Asker asker = Asker.here(spec, caller, loop.now());
        LocalClaim grant = write.claim();
        try {
            return loop.<@Nullable OpenHold>call(
                    () -> write.isOpen() ? grant.lock().addReader(grant, asker) : null);
        } catch (Error outOfStackOrMemory) {
            caller.leave();
            throw outOfStackOrMemory;
        }
    }

    /**
     * Starts a wait; zero makes one attempt. The result is empty for busy, may complete in the engine loop, and withdraws
     * when it is cancelled.
     *
     * @param caller the call that is to get the hold
     */
    public CompletableFuture<Optional<OpenHold>> acquire(LockSpec spec, long waitNanos, Caller caller) {
        if (closing) {
            throw closed();
        }
        Asker asker = Asker.here(spec, caller, loop.now());
        LocalLock lock = spec.mode().isExclusive() && !spec.fair() ? locks.get(spec.name()) : null;
        OpenHold overtaken = lock == null ? null : lock.overtake(asker);
        if (overtaken != null) {
            return CompletableFuture.completedFuture(Optional.of(overtaken));
        }
        boolean waits = waitNanos > 0;
        Waiter waiter =
                new Waiter(asker, waits, waits ? waitNanos : context.store().timeoutNanos(), onCancel);
        loop.submit(() -> join(waiter));
        return waiter.result();
    }

    // From here on, in the engine loop.

    private void join(Waiter waiter) {
        int inUse = holds.count() + waiters.count();
        waiters.add(waiter);
        if (closing) {
            waiters.fail(waiter, closed());
        } else if (inUse >= context.useCase().store().maxLocks()) {
            waiters.fail(
                    waiter,
                    new LockConfigException("This client has " + inUse + " holds and waiters, which is its"
                            + " limit. Look for holds that are never closed, or raise "
                            + context.useCase().key("max-locks") + "."));
        } else {
            enqueue(waiter);
        }
    }

    private void enqueue(Waiter waiter) {
        if (shared != null) {
            Name name = waiter.spec().name();
            LocalLock lock = locks.get(name);
            if (lock == null) {
                lock = new LocalLock(shared, name, waiter.asker().askedAt());
                locks.put(name, lock);
            }
            lock.join(waiter);
        }
    }

    private LocalLock lockOf(Waiter queued) {
        return requireNonNull(locks.get(queued.spec().name()));
    }

    private void withdraw(Waiter waiter) {
        WaiterGroup group = waiter.group();
        waiters.forget(waiter);
        if (group != null) {
            lockOf(waiter).changed(group);
        }
    }

    private void expire(Waiter waiter) {
        WaiterGroup group = waiter.group();
        if (group == null) {
            waiters.refuse(waiter, UseCaseContext.reconnecting());
        } else {
            lockOf(waiter).expire(waiter, group);
        }
    }

    private void retire(LocalLock lock) {
        locks.remove(lock.name(), lock);
        onChange.run();
    }

    private void tick() {
        long now = loop.now();
        waiters.tick(now);
        holds.tick();
        lostHolds.tick(now);
    }

    /** Starts to serve waiters from these stores. */
    public void attach(ClaimSource source, List<StoreConnection> stores) {
        context.attach(source, stores);
        shared = new LocalLock.Shared(context, source, waiters, holds, this::retire);
        waiters.undecided().forEach(this::enqueue);
    }

    /** Discards what a failed task may have left half changed. The holds are lost, and the waiters wait for {@link #attach}. */
    public void detach() {
        context.detach();
        shared = null;
        loseHolds(String.valueOf(UseCaseContext.reconnecting().getMessage()));
        locks.clear();
        waiters.restart();
        if (closing) {
            failWaiters();
        }
        onChange.run();
    }

    private void loseHolds(String cause) {
        holds.all().forEach(hold -> holds.lose(hold, cause, OpenHolds.Linger.INDEFINITELY));
    }

    /** The use case's state now. */
    public StoreStatus status() {
        long now = loop.now();
        long oldest = holds.all().stream()
                .mapToLong(hold -> now - hold.grantedAt())
                .max()
                .orElse(0);
        StoreConnection store = context.store();
        return new StoreStatus(
                context.useCase().name(),
                store.settings().info(),
                store.toString(),
                Duration.ofNanos(store.leaseNanos()),
                !closing && shared != null && shared.source().isAvailable(now),
                holds.count(),
                waiters.count(),
                Duration.ofNanos(oldest));
    }

    /**
     * The first step of closing: the waiters fail, and no more are taken. The result completes when no hold is open but
     * those of the closing thread, which cannot end while it waits.
     */
    public CompletableFuture<Void> stopWaiters(Thread closer) {
        closing = true;
        failWaiters();
        long own = holds.all().stream().filter(hold -> hold.owner() == closer).count();
        return when(() -> holds.count() <= own);
    }

    /** All leave their queues before any claim is looked at again, so that none is made for the next in line. */
    private void failWaiters() {
        Map<WaiterGroup, LocalLock> groups = new LinkedHashMap<>();
        for (Waiter waiter : waiters.undecided()) {
            WaiterGroup group = waiter.group();
            if (group != null) {
                groups.put(group, lockOf(waiter));
            }
            waiters.fail(waiter, closed());
        }
        groups.forEach((group, lock) -> lock.changed(group));
    }

    /**
     * The second step. Holds that are still open are lost, but their threads may be working, so their claims stay until
     * they are closed, or for one more lease. The result completes when the table is empty.
     */
    public CompletableFuture<Void> stopHolders() {
        loseHolds("its client was closed");
        if (!locks.isEmpty()) {
            loop.schedule(
                    context.store().leaseNanos(),
                    () -> List.copyOf(locks.values())
                            .forEach(lock -> lock.holders().forEach(holds::letGo)));
        }
        return when(locks::isEmpty).thenRun(() -> ticking = false);
    }

    private CompletableFuture<Void> when(BooleanSupplier condition) {
        CompletableFuture<Void> met = new CompletableFuture<>();
        onChange = () -> {
            if (condition.getAsBoolean()) {
                met.complete(null);
            }
        };
        onChange.run();
        return met;
    }
}
