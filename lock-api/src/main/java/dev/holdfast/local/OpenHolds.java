package dev.holdfast.local;

import dev.holdfast.LockEvent;
import dev.holdfast.LockException;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.config.Durations;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Log;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All of a use case's open holds: it notices those that must end, and reports each loss. It runs in the engine loop. */
final class OpenHolds {
    /** Nothing tells of a thread's death, so the holds are checked in rotation, this many in a tick. */
    private static final int CHECKS_PER_TICK = 2_048;

    /** How long a lost hold's claim is kept, unless the hold is closed first. */
    enum Linger {
        NOT,
        /** Until its loss callbacks return, or for the close-wait, so that work can stop before a rival starts. */
        FOR_CALLBACKS,
        /** Until the table lets go. */
        INDEFINITELY
    }

    private final UseCaseContext context;
    private final LostHolds lost;
    private final Runnable onEnd;
    private final SequencedSet<HoldState> open = new LinkedHashSet<>();
    private volatile int count;

    OpenHolds(UseCaseContext context, LostHolds lost, Runnable onEnd) {
        this.context = context;
        this.lost = lost;
        this.onEnd = onEnd;
    }

    /** Any thread may ask. */
    UseCaseContext context() {
        return context;
    }

    /** Any thread may ask. */
    int count() {
        return count;
    }

    List<HoldState> all() {
        return List.copyOf(open);
    }

    void add(HoldState hold) {
        assert context.loop().isCurrent();
        open.add(hold);
        count = open.size();
        context.emit(
                LockEvent.Type.ACQUIRED,
                hold.spec(),
                hold.grantedAt() - hold.asker().askedAt());
        if (hold.maxHoldNanos() != HoldOptions.FOREVER) {
            long left = hold.grantedAt() + hold.maxHoldNanos() - context.now();
            hold.replaceTimer(context.loop().schedule(left, () -> check(hold)));
        }
    }

    private void remove(HoldState hold, LockEvent.Type how) {
        if (open.remove(hold)) {
            count = open.size();
            hold.replaceTimer(null);
            context.emit(how, hold.spec(), context.now() - hold.grantedAt());
            onEnd.run();
        }
    }

    /** The hold's last handle is closed. {@code done} completes when rivals can see that. */
    void closed(HoldState hold, CompletableFuture<Void> done) {
        if (hold.isLost()) {
            explainLoss(hold);
            lost.closed(hold);
        }
        remove(hold, hold.isLost() ? LockEvent.Type.LOST : LockEvent.Type.RELEASED);
        hold.claim().lock().leave(hold, done);
    }

    /** Ends a hold if its time or its thread is gone. */
    void check(HoldState hold) {
        long now = context.now();
        Thread owner = hold.owner();
        if (hold.isAbandoned()) {
            hold.markClosed();
            closed(hold, new CompletableFuture<>());
        } else if (hold.isLost() || hold.hasReachedMaxHold(now) || !hold.claim().isValid(now)) {
            explainLoss(hold);
        } else if (owner != null && !owner.isAlive()) {
            lose(hold, "its thread ended without closing it", Linger.NOT);
        }
    }

    private void explainLoss(HoldState hold) {
        if (hold.hasLossCause() || !hold.markLost()) {
            return;
        }
        if (hold.hasReachedMaxHold(context.now())) {
            lose(
                    hold,
                    "it reached its maxHold of " + Durations.show(Duration.ofNanos(hold.maxHoldNanos())),
                    Linger.NOT);
        } else {
            ClaimSource source = context.source();
            LockException cause = source == null ? UseCaseContext.reconnecting() : source.lapse();
            lose(hold, String.valueOf(cause.getMessage()), Linger.FOR_CALLBACKS);
            hold.claim().failed(cause);
        }
    }

    void tick() {
        for (int left = Math.min(open.size(), CHECKS_PER_TICK); left > 0 && !open.isEmpty(); left--) {
            HoldState hold = open.getFirst();
            open.addLast(hold);
            check(hold);
            LocalClaim claim = hold.claim();
            if (hold.isOpen() && claim.needsShowing()) {
                claim.show(claim.mode(), context, new CompletableFuture<>());
            }
        }
    }

    void onLost(HoldState hold, HoldState.Callback callback) {
        if (hold.hasLossCause()) {
            context.loop().scheduler().callback(callback.task());
        } else {
            hold.setCallbacks(Stream.concat(hold.callbacks().stream(), Stream.of(callback)));
            check(hold);
        }
    }

    /** Does nothing to a hold that was closed first, or whose loss has been reported. */
    void lose(HoldState hold, String cause, Linger linger) {
        if (!hold.markLost() || (hold.hasLossCause() && !open.contains(hold))) {
            return;
        }
        // An owner who finds the cause must find the hold among the lost ones too.
        lost.add(hold);
        hold.setLossCause(cause);
        CompletableFuture<Void> callbacks = startCallbacks(hold);
        remove(hold, LockEvent.Type.LOST);
        context.loop().warn(String.valueOf(hold.lost().getMessage()));
        if (linger == Linger.FOR_CALLBACKS && callbacks != null) {
            Runnable cancel = context.loop().schedule(context.lingerNanos(), () -> letGo(hold));
            Futures.after(callbacks, () -> {
                cancel.run();
                context.loop().submit(() -> letGo(hold));
            });
        } else if (linger != Linger.INDEFINITELY) {
            letGo(hold);
        }
    }

    /** Null if there are none. Each is dropped as it starts, so none runs twice if this has to be repeated. */
    private @Nullable CompletableFuture<Void> startCallbacks(HoldState hold) {
        CompletableFuture<Void> all = null;
        for (HoldState.Callback callback : hold.callbacks()) {
            CompletableFuture<Void> running = CompletableFuture.runAsync(
                    () -> Log.guarded("A loss callback", callback.task()),
                    context.loop().scheduler()::callback);
            hold.setCallbacks(hold.callbacks().stream().skip(1));
            all = all == null ? running : CompletableFuture.allOf(all, running);
        }
        return all;
    }

    /** Gives up a lost hold's part in its grant. */
    void letGo(HoldState hold) {
        if (hold.isLost()) {
            hold.claim().lock().leave(hold, new CompletableFuture<>());
        }
    }
}
