package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockEvent;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.StoreStatus;
import dev.holdfast.config.UseCase;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One use case of one client: its names' {@link Line}s, over its store or stores. */
final class Route {
    /** How far past its deadline a wait may run, for a healthy store's first answer or to withdraw its claim. */
    static final long OVERTIME_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    final UseCase useCase;
    final Guard guard;
    final Scheduler scheduler;
    final Claims claims;

    /** The store of the use case's {@code url}. */
    final Link link;

    final LostHolds lostHolds;

    private final Events events;
    private final Map<Name, Line> lines = new ConcurrentHashMap<>();
    private int holders;
    private int waiters;
    private boolean closing;
    private Runnable onChange = () -> {};

    Route(UseCase useCase, Guard guard, Claims claims, Events events) {
        this.useCase = useCase;
        this.guard = guard;
        this.claims = claims;
        this.events = events;
        this.link = claims.sessions().get(0).link;
        this.scheduler = link.scheduler;
        this.lostHolds = new LostHolds(link, guard);
    }

    /**
     * The calling thread's own hold again, if it has one that serves. See {@link Tenure#handOut} for {@code asPart}.
     *
     * @throws dev.holdfast.LockLostException if it has one that is lost
     */
    @Nullable
    OpenHold reenter(Ask ask, boolean asPart) {
        OpenHold again = enter(ask, asPart);
        if (again == null && !ask.mode().isPermit()) {
            lostHolds.check(ask);
        }
        return again;
    }

    private @Nullable OpenHold enter(Ask ask, boolean asPart) {
        Line line = lines.get(ask.name());
        if (line == null || ask.mode().isPermit()) {
            return null;
        }
        Thread thread = Thread.currentThread();
        Tenure same = ask.mode().isShared() ? line.reader(thread) : line.writer(thread);
        if (same != null && same.enter(asPart)) {
            return new Handle(same);
        }
        Tenure other = ask.mode().isShared() ? line.writer(thread) : line.reader(thread);
        return other == null || !other.isValid() ? null : inOtherMode(other, ask, asPart);
    }

    /** A writer may also read, on the same grant. */
    private @Nullable OpenHold inOtherMode(Tenure other, Ask ask, boolean asPart) {
        if (ask.mode().isExclusive()) {
            throw new IllegalStateException("This thread has the read lock of " + ask.name()
                    + ", so it would wait for itself. Close the read hold before asking for the write lock.");
        }
        Waiter reader = new BlockingWaiter(this, ask, 0);
        return guard.<@Nullable OpenHold>get(() -> {
            if (!other.isOpen()) {
                return null;
            }
            Tenure tenure = begin(reader, other.grant);
            tenure.handOut(asPart);
            return new Handle(tenure);
        });
    }

    void join(Waiter waiter) {
        guard.run(() -> {
            if (closing) {
                throw closed();
            }
            if (holders + waiters >= link.settings.maxLocks()) {
                throw new LockConfigException("This client has " + (holders + waiters) + " holds and waiters, which is"
                        + " its limit. Look for holds that are never closed, or raise " + useCase.key("max-locks")
                        + ".");
            }
            waiters++;
            lines.computeIfAbsent(waiter.ask.name(), name -> new Line(this, name, waiter.start))
                    .join(waiter);
        });
    }

    void accept(Waiter waiter) {
        guard.run(() -> {
            if (waiter.party != null) {
                waiter.party.line.accept(waiter);
            }
        });
    }

    /** Takes a waiter out without ending it. False if it has been served already. */
    boolean withdraw(Waiter waiter) {
        return guard.get(() -> {
            Party party = waiter.party;
            if (party != null) {
                dequeue(waiter);
                party.advance();
                party.line.advance();
            }
            return party != null;
        });
    }

    /** A waiter's deadline has come. False if that was put off instead. */
    boolean expire(Waiter waiter) {
        return guard.get(() -> {
            Party party = waiter.party;
            if (party == null) {
                return true;
            }
            long now = scheduler.nanoTime();
            LockException trouble = party.failure != null ? party.failure : claims.trouble(waiter.ask.name(), now);
            boolean busy = party.line.hasRival(waiter.ask.mode())
                    || (waiter.waits
                            && trouble == null
                            && (party.isQueued() || party.line.sawRivalSince(waiter.start)));
            if (!busy && trouble == null && waiter.waits && !waiter.overtime) {
                waiter.overtime = true;
                waiter.deadline = now + OVERTIME_NANOS;
                return false;
            }
            LockException cause = trouble != null ? trouble : new LockUnavailableException(link + " has not answered");
            Runnable end = ending(waiter, busy ? null : cause);
            CompletableFuture<Void> withdrawal = party.withdrawIfUnwanted();
            party.advance();
            party.line.advance();
            if (withdrawal == null || trouble != null || !busy) {
                guard.later(end);
            } else {
                // Let the claim get out of the way, so that whoever tries next does not take it for a rival.
                scheduler.schedule(OVERTIME_NANOS, () -> withdrawal.complete(null));
                guard.later(() -> Stages.after(withdrawal, end));
            }
            return true;
        });
    }

    // From here on, inside the guard.

    void grant(Waiter waiter, Grant grant) {
        dequeue(waiter);
        Tenure tenure = begin(waiter, grant);
        guard.later(() -> waiter.end(tenure, null));
    }

    private Tenure begin(Waiter waiter, Grant grant) {
        Tenure tenure = new Tenure(grant, waiter, scheduler.nanoTime());
        grant.holders = Few.with(grant.holders, tenure);
        grant.line.remember(tenure);
        holders++;
        emit(LockEvent.Type.ACQUIRED, waiter.ask, tenure.start - waiter.start);
        return tenure;
    }

    /** Ends a wait as busy, or with a failure. */
    void refuse(Waiter waiter, @Nullable LockException cause) {
        guard.later(ending(waiter, cause));
    }

    private Runnable ending(Waiter waiter, @Nullable LockException cause) {
        dequeue(waiter);
        if (cause instanceof LockConfigException) {
            return () -> waiter.end(null, cause);
        }
        LockEvent.Type type = cause == null ? LockEvent.Type.BUSY : LockEvent.Type.UNAVAILABLE;
        emit(type, waiter.ask, scheduler.nanoTime() - waiter.start);
        return () -> waiter.end(
                null,
                cause == null
                        ? null
                        : new LockUnavailableException(
                                "Cannot get lock " + waiter.ask.name() + " from " + link + ": " + cause.getMessage(),
                                cause.getCause()));
    }

    private void dequeue(Waiter waiter) {
        waiters--;
        if (waiter.party != null) {
            waiter.party.remove(waiter);
        }
    }

    void ended(Tenure tenure, LockEvent.Type how, long now) {
        holders--;
        tenure.grant.line.forget(tenure);
        emit(how, tenure.ask, now - tenure.start);
        onChange.run();
    }

    void retire(Line line) {
        lines.remove(line.name, line);
        onChange.run();
    }

    private void emit(LockEvent.Type type, Ask ask, long nanos) {
        if (events.isWanted()) {
            events.emit(useCase, type, ask.kind(), ask.name().text(), nanos);
        }
    }

    long lingerNanos() {
        return Math.min(link.settings.closeWait().toNanos(), link.leaseNanos / 2);
    }

    void tick(long now) {
        lostHolds.tick(now);
        for (Tenure tenure : tenures()) {
            if (tenure.isOpen()) {
                tenure.check(now);
                tenure.grant.tick();
            }
        }
    }

    /** The open holds, and the lost ones whose claims linger. */
    List<Tenure> tenures() {
        List<Tenure> all = new ArrayList<>(holders);
        for (Line line : lines.values()) {
            for (Grant grant : line.grants) {
                all.addAll(grant.holders);
            }
        }
        return all;
    }

    int holders() {
        return holders;
    }

    boolean isIdle() {
        return lines.isEmpty();
    }

    /** Fails the waiters, and refuses new ones. {@code watcher} then runs whenever a hold or a line ends. */
    void stopWaiters(Runnable watcher) {
        closing = true;
        onChange = watcher;
        for (Line line : List.copyOf(lines.values())) {
            List<Waiter> all = line.waiters();
            List<Party> parties =
                    all.stream().map(w -> requireNonNull(w.party)).distinct().toList();
            for (Waiter waiter : all) {
                dequeue(waiter);
                guard.later(() -> waiter.end(null, closed()));
            }
            parties.forEach(Party::advance);
            line.advance();
        }
    }

    static IllegalStateException closed() {
        return new IllegalStateException("The lock client is closed");
    }

    StoreStatus status() {
        long now = scheduler.nanoTime();
        long oldest = tenures().stream()
                .filter(Tenure::isOpen)
                .mapToLong(tenure -> now - tenure.start)
                .max()
                .orElse(0);
        List<Link> deciding = claims.deciding();
        return new StoreStatus(
                useCase.name(),
                link.settings.info(),
                link.toString(),
                Duration.ofNanos(link.leaseNanos),
                !closing && claims.sessions().stream().allMatch(s -> !deciding.contains(s.link) || s.isAvailable(now)),
                holders,
                waiters,
                Duration.ofNanos(oldest));
    }
}
