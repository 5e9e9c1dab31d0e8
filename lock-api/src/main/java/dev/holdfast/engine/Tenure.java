package dev.holdfast.engine;

import dev.holdfast.LockEvent;
import dev.holdfast.LockLostException;
import dev.holdfast.config.Durations;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One holder's time with a grant, however often its thread re-enters. */
final class Tenure {
    /** How long a lost hold's claim is kept, unless the hold is closed first. */
    enum Linger {
        NOT,
        /** Until its loss callbacks return, or for the close-wait, so that work can stop before a rival starts. */
        FOR_CALLBACKS,
        /** Until the route lets go. */
        INDEFINITELY
    }

    private record Callback(Handle handle, Runnable task) {}

    private static final VarHandle DEPTH = Handle.intField(MethodHandles.lookup(), "depth");

    final Grant grant;
    final Ask ask;
    final @Nullable Thread owner;
    final String threadName;
    final long sinceMillis;
    final long token;
    final long start;

    /** Whether only the owner opens and closes its handles, so that counting them needs no atomic update. */
    private boolean confined;

    private int depth = 1;
    private volatile @Nullable String loss;
    private volatile boolean closeExpected;

    // Inside the guard.
    private boolean closed;
    private List<Callback> callbacks = List.of();

    Tenure(Grant grant, Waiter waiter, long now) {
        this.grant = grant;
        this.ask = waiter.ask;
        this.owner = waiter.owner;
        this.threadName = waiter.threadName;
        this.sinceMillis = waiter.sinceMillis;
        this.token = grant.token();
        this.start = now;
        this.confined = waiter instanceof BlockingWaiter;
    }

    Route route() {
        return grant.line.route;
    }

    /** An invalid hold is marked lost before this returns, so it cannot be seen as valid again. */
    boolean isValid() {
        if (loss != null) {
            return false;
        }
        long now = route().scheduler.nanoTime();
        if (now - start < ask.terms().maxHoldNanos() && grant.ticket.isValid(now)) {
            return true;
        }
        route().guard.run(() -> lapse(now));
        return false;
    }

    /** Inside the guard: loses the hold if its time or its thread is gone. */
    void check(long now) {
        if (now - start >= ask.terms().maxHoldNanos() || !grant.ticket.isValid(now)) {
            lapse(now);
        } else if (owner != null && !owner.isAlive()) {
            lose("its thread ended without closing it", Linger.NOT);
        }
    }

    private void lapse(long now) {
        long most = ask.terms().maxHoldNanos();
        if (now - start >= most) {
            lose("it reached its maxHold of " + Durations.show(Duration.ofNanos(most)), Linger.NOT);
        } else {
            grant.failed(route().claims.sessions().get(0).lapse());
        }
    }

    /**
     * Counts another handle of the owner's. False if it is lost, or ending: the engine may discard a composite lock's
     * part while its owner asks for it again.
     *
     * <p>A lease is not held against the clock here, which would double the cost. The tick marks a lapse well before a
     * rival can be granted, unless the whole process is paused; and a pause just before this call is no different from
     * one just after it. The handle's {@code isValid} and {@code close} do read the clock.
     *
     * @param asPart as for {@link #handOut}
     */
    boolean enter(boolean asPart) {
        if (loss != null || (ask.terms().maxHoldNanos() != HoldTerms.FOREVER && !isValid())) {
            return false;
        }
        if (confined) {
            handOut(asPart);
            depth++;
            return true;
        }
        int before = (int) DEPTH.getVolatile(this);
        while (before > 0 && !DEPTH.compareAndSet(this, before, before + 1)) {
            before = (int) DEPTH.getVolatile(this);
        }
        return before > 0;
    }

    /** On the owner's thread: notes a new handle, which another thread may close if it is part of a composite lock. */
    void handOut(boolean asPart) {
        if (asPart) {
            confined = false;
        }
    }

    /** On the owner's thread: see {@link OpenHold#expectClose}. A re-entry says nothing of the outer handle. */
    void expectClose() {
        if (depth == 1) {
            closeExpected = true;
        }
    }

    /** Whether its owner may mean never to close it, as some do with a fixed lease. */
    boolean mayBeLeftToExpire() {
        return ask.terms().maxHoldNanos() != HoldTerms.FOREVER && !closeExpected;
    }

    /** Closes one handle. The result completes when rivals can see it; a lost hold does not wait for that. */
    CompletableFuture<Void> exit(Handle handle, boolean hasCallbacks) {
        if ((confined ? depth-- : (int) DEPTH.getAndAdd(this, -1)) == 1) {
            return end();
        }
        if (hasCallbacks) {
            forgetCallbacks(handle);
        }
        return isValid() ? OpenHold.RELEASED : CompletableFuture.failedFuture(lost());
    }

    private void forgetCallbacks(Handle handle) {
        route().guard
                .run(() -> callbacks =
                        callbacks.stream().filter(c -> c.handle() != handle).toList());
    }

    private CompletableFuture<Void> end() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        route().guard.run(() -> {
            long now = route().scheduler.nanoTime();
            check(now);
            if (loss == null) {
                closed = true;
                route().ended(this, LockEvent.Type.RELEASED, now);
            } else {
                route().lostHolds.closed(this);
            }
            grant.leave(this, done);
        });
        return loss == null ? done : CompletableFuture.failedFuture(lost());
    }

    void onLost(Handle handle, Runnable task) {
        route().guard.run(() -> {
            if (loss != null) {
                route().scheduler.callback(task);
            } else if (!closed) {
                callbacks = Stream.concat(callbacks.stream(), Stream.of(new Callback(handle, task)))
                        .toList();
            }
        });
    }

    /** Inside the guard. */
    void lose(String cause, Linger linger) {
        if (loss != null || closed) {
            return;
        }
        Route route = route();
        route.lostHolds.add(this);
        loss = cause;
        route.ended(this, LockEvent.Type.LOST, route.scheduler.nanoTime());
        CompletableFuture<?>[] running = callbacks.stream()
                .map(callback -> CompletableFuture.runAsync(
                        () -> Log.guarded("A loss callback", callback.task()), route.scheduler::callback))
                .toArray(CompletableFuture<?>[]::new);
        callbacks = List.of();
        route.scheduler.callback(() -> Log.warn(String.valueOf(lost().getMessage())));
        if (linger == Linger.FOR_CALLBACKS && running.length > 0) {
            Runnable leave = () -> route.guard.run(this::letGo);
            Runnable cancel = route.scheduler.schedule(route.lingerNanos(), leave);
            route.guard.later(() -> Stages.after(CompletableFuture.allOf(running), () -> {
                cancel.run();
                leave.run();
            }));
        } else if (linger != Linger.INDEFINITELY) {
            letGo();
        }
    }

    /** Inside the guard: gives up a lost hold's part in its grant. */
    void letGo() {
        grant.leave(this, new CompletableFuture<>());
    }

    boolean isOpen() {
        return loss == null && !closed;
    }

    LockLostException lost() {
        return new LockLostException("Lock " + ask.name() + " on " + route().link + " with token " + token
                + (loss == null ? " is closed" : " was lost: " + loss));
    }
}
