package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One claim in both stores of a move. Its token is picked once it holds both, from a read of the target's record that
 * was sent after that. So a token from the source is never handed out after one from the target, for the same name.
 * It is never in turn: both stores keep to the order of their queues.
 */
final class BridgedTicket implements Ticket {
    private static final long PAUSE_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Bridge bridge;
    private final Name name;
    private final Mode mode;
    private final String details;
    private final boolean waits;
    private final Owner owner;
    private final Ticket first;
    private volatile @Nullable Ticket second;
    private volatile boolean granted;

    /** Once the target is active it alone excludes, and the source may be switched off. */
    private volatile boolean needsSource = true;

    private boolean fromTarget;
    private boolean over;

    BridgedTicket(Bridge bridge, Name name, Mode mode, String details, boolean waits, Owner owner) {
        this.bridge = bridge;
        this.name = name;
        this.mode = mode;
        this.details = details;
        this.waits = waits;
        this.owner = owner;
        this.first = bridge.source.open(name, mode, details, waits, false, new Leg(true));
    }

    @Override
    public boolean isValid(long now) {
        Ticket target = second;
        return granted && target != null && target.isValid(now) && (first.isValid(now) || !stillNeedsSource());
    }

    private boolean stillNeedsSource() {
        if (needsSource && bridge.source.guard.get(bridge::isActive)) {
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

    private void onBoth(CompletableFuture<Void> done, BiConsumer<Ticket, CompletableFuture<Void>> step) {
        Ticket target = second;
        if (target == null) {
            step.accept(first, done);
            return;
        }
        CompletableFuture<Void> atSource = new CompletableFuture<>();
        CompletableFuture<Void> atTarget = new CompletableFuture<>();
        Stages.after(
                stillNeedsSource() ? CompletableFuture.allOf(atSource, atTarget) : atTarget, () -> done.complete(null));
        step.accept(target, atTarget);
        step.accept(first, atSource);
    }

    private void decide() {
        if (over) {
            return;
        }
        Move.Stage stage = bridge.stage();
        Scheduler scheduler = bridge.target.link.scheduler;
        if (stage == Move.Stage.SWITCHING) {
            scheduler.schedule(PAUSE_POLL_NANOS, () -> bridge.target.guard.run(this::readThenDecide));
            return;
        }
        fromTarget = stage == Move.Stage.ACTIVE;
        granted = stage != Move.Stage.SEALED;
        if (isValid(scheduler.nanoTime())) {
            owner.granted();
        } else {
            fail(new LockUnavailableException("its grant ended while " + bridge.target.link + " was read"));
        }
    }

    private void readThenDecide() {
        bridge.target.watch.refresh(this::decide);
    }

    private void fail(LockException cause) {
        granted = false;
        if (!over) {
            over = true;
            owner.failed(cause);
        }
    }

    private final class Leg implements Owner {
        private final boolean atSource;

        Leg(boolean atSource) {
            this.atSource = atSource;
        }

        @Override
        public void queued() {
            owner.queued();
        }

        @Override
        public void granted() {
            if (atSource) {
                second = bridge.target.open(name, mode, details, waits, false, new Leg(false));
            } else {
                readThenDecide();
            }
        }

        @Override
        public void busy() {
            owner.busy();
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
