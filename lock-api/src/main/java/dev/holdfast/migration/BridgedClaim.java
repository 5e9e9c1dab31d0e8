package dev.holdfast.migration;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Futures;
import dev.holdfast.session.Session;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import dev.holdfast.store.MigrationState;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One claim in both stores of a move. Its token is picked once it holds both, from a read of the target's record that
 * was sent after that. So a token from the source is never handed out after one from the target, for the same name.
 * It is never in turn: both stores keep to the order of their queues.
 */
final class BridgedClaim implements ClaimHandle {
    private static final long PAUSE_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Session target;
    private final Supplier<MigrationState.Stage> stage;
    private final ClaimRequest request;
    private final Listener listener;
    private final ClaimHandle first;
    private volatile @Nullable ClaimHandle second;
    private volatile boolean granted;

    /** Once the target is active it alone excludes, and the source may be switched off. */
    private volatile boolean needsSource = true;

    private boolean fromTarget;
    private boolean over;

    BridgedClaim(
            Session source,
            Session target,
            Supplier<MigrationState.Stage> stage,
            ClaimRequest request,
            Listener listener) {
        this.target = target;
        this.stage = stage;
        this.request = request;
        this.listener = listener;
        this.first = source.open(request, new Leg(true));
    }

    @Override
    public boolean isValid(long now) {
        ClaimHandle atTarget = second;
        return granted && atTarget != null && atTarget.isValid(now) && (first.isValid(now) || !stillNeedsSource());
    }

    private boolean stillNeedsSource() {
        if (needsSource && stage.get() == MigrationState.Stage.ACTIVE) {
            needsSource = false;
        }
        return needsSource;
    }

    @Override
    public long token() {
        return (fromTarget ? requireNonNull(second) : first).token();
    }

    @Override
    public boolean showsToken() {
        return false;
    }

    @Override
    public void update(Mode next, String nextDetails, int passes, CompletableFuture<Void> done) {
        onBoth(done, (leg, legDone) -> leg.update(next, nextDetails, passes, legDone));
    }

    @Override
    public void release(int passes, boolean inTurn, CompletableFuture<Void> done) {
        over = true;
        granted = false;
        onBoth(done, (leg, legDone) -> leg.release(passes, false, legDone));
    }

    private void onBoth(CompletableFuture<Void> done, BiConsumer<ClaimHandle, CompletableFuture<Void>> step) {
        ClaimHandle atTarget = second;
        if (atTarget == null) {
            step.accept(first, done);
            return;
        }
        CompletableFuture<Void> sourceDone = new CompletableFuture<>();
        CompletableFuture<Void> targetDone = new CompletableFuture<>();
        Futures.after(
                stillNeedsSource() ? CompletableFuture.allOf(sourceDone, targetDone) : targetDone,
                () -> done.complete(null));
        step.accept(atTarget, targetDone);
        step.accept(first, sourceDone);
    }

    private void decide() {
        if (over) {
            return;
        }
        MigrationState.Stage current = stage.get();
        EngineLoop loop = target.connection().loop();
        if (current == MigrationState.Stage.SWITCHING) {
            loop.schedule(PAUSE_POLL_NANOS, this::readThenDecide);
            return;
        }
        fromTarget = current == MigrationState.Stage.ACTIVE;
        granted = current != MigrationState.Stage.SEALED;
        if (isValid(loop.now())) {
            listener.granted();
        } else {
            fail(new LockUnavailableException("its grant ended while " + target.connection() + " was read"));
        }
    }

    private void readThenDecide() {
        target.refreshControl(this::decide);
    }

    private void fail(LockException cause) {
        granted = false;
        if (!over) {
            over = true;
            listener.failed(cause);
        }
    }

    private final class Leg implements Listener {
        private final boolean atSource;

        Leg(boolean atSource) {
            this.atSource = atSource;
        }

        @Override
        public void queued() {
            listener.queued();
        }

        @Override
        public void granted() {
            if (atSource) {
                second = target.open(request, new Leg(false));
            } else {
                readThenDecide();
            }
        }

        @Override
        public void busy() {
            listener.busy();
        }

        @Override
        public void failed(LockException cause) {
            if (atSource && granted && !stillNeedsSource()) {
                first.release(Outcome.Granted.PASSES, false, new CompletableFuture<>());
            } else {
                fail(cause);
            }
        }
    }
}
