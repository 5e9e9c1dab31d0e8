package dev.holdfast.local;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockEvent;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All of a use case's waiters: it keeps their deadlines, and tells each how its wait ended. It runs in the engine loop. */
final class Waiters {
    private final UseCaseContext context;
    private final Consumer<Waiter> onDeadline;

    /** Those whose result is not complete yet. */
    private final Set<Waiter> untold = new LinkedHashSet<>();

    /** Those whose wait is not decided yet, nearest deadline first. */
    private final NavigableSet<Waiter> undecided = new TreeSet<>();

    /** The one that is being added, in case that runs out of memory. */
    private @Nullable Waiter arriving;

    /** Each deadline before this has a timer. Most waits end long before they would need one. */
    private long timedUntil;

    private long lastArrival;

    /** {@code onDeadline} must end the wait, or start its overtime. */
    Waiters(UseCaseContext context, Consumer<Waiter> onDeadline) {
        this.context = context;
        this.onDeadline = onDeadline;
        this.timedUntil = context.now();
    }

    void add(Waiter waiter) {
        arriving = waiter;
        untold.add(waiter);
        arriving = null;
        waiter.arrive(++lastArrival);
        watchDeadline(waiter);
    }

    int count() {
        return undecided.size();
    }

    /** The last {@link Waiter#arrival} so far. */
    long lastArrival() {
        return lastArrival;
    }

    /** In order of arrival. */
    List<Waiter> undecided() {
        return untold.stream().filter(undecided::contains).toList();
    }

    private void watchDeadline(Waiter waiter) {
        undecided.add(waiter);
        if (waiter.deadline() - timedUntil < 0) {
            setTimer(waiter);
        }
    }

    private void setTimer(Waiter waiter) {
        context.loop().schedule(waiter.deadline() - context.now(), this::endOverdue);
    }

    private void endOverdue() {
        while (!undecided.isEmpty() && undecided.first().deadline() - context.now() <= 0) {
            onDeadline.accept(undecided.first());
        }
    }

    /** Sets timers for the deadlines that could come before the next tick. */
    void tick(long now) {
        long from = timedUntil;
        timedUntil = now + 2 * context.store().tickNanos();
        for (Waiter waiter : undecided) {
            if (waiter.deadline() - timedUntil >= 0) {
                break;
            }
            if (waiter.deadline() - from >= 0) {
                setTimer(waiter);
            }
        }
    }

    void startOvertime(Waiter waiter, long nanos) {
        undecided.remove(waiter);
        waiter.startOvertime(context.now() + nanos);
        watchDeadline(waiter);
    }

    /** Takes a waiter out of its queue. One of the methods below must then tell it. */
    void decide(Waiter waiter) {
        undecided.remove(waiter);
        WaiterGroup group = waiter.group();
        if (group != null) {
            group.remove(waiter);
        }
    }

    void grant(Waiter waiter, OpenHold hold) {
        tell(waiter, () -> OpenHold.deliver(waiter.result(), hold));
    }

    /** Ends a wait as busy, or with the failure of its claim. */
    void refuse(Waiter waiter, @Nullable LockException cause) {
        if (cause instanceof LockConfigException) {
            fail(waiter, cause);
            return;
        }
        LockEvent.Type type = cause == null ? LockEvent.Type.BUSY : LockEvent.Type.UNAVAILABLE;
        context.emit(type, waiter.spec(), context.now() - waiter.asker().askedAt());
        if (cause == null) {
            tell(waiter, () -> waiter.result().complete(Optional.empty()));
        } else {
            String lock = "Cannot get lock " + waiter.spec().name() + " from " + context.store();
            fail(waiter, new LockUnavailableException(lock + ": " + cause.getMessage(), cause.getCause()));
        }
    }

    void fail(Waiter waiter, RuntimeException error) {
        tell(waiter, () -> waiter.result().completeExceptionally(error));
    }

    /** Drops a waiter whose result was cancelled. */
    void forget(Waiter waiter) {
        decide(waiter);
        untold.remove(waiter);
    }

    /** The result completes in a task of its own, because a composite lock goes on from there. */
    private void tell(Waiter waiter, Runnable completion) {
        decide(waiter);
        context.loop().submit(() -> {
            completion.run();
            forget(waiter);
        });
    }

    /** After a failure of the loop: each waiter that has not been told waits again, in no queue. */
    void restart() {
        if (arriving != null) {
            add(arriving);
        }
        undecided.clear();
        untold.forEach(waiter -> waiter.setGroup(null));
        untold.removeIf(waiter -> waiter.result().isDone());
        timedUntil = context.now() - HoldOptions.FOREVER;
        untold.forEach(this::watchDeadline);
    }
}
