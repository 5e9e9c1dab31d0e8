package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A use case in the middle of a move. Until the target is active, each claim takes the source and then the target, so it
 * excludes both the nodes that are not bridged yet and those that later use the target alone.
 */
final class Bridge implements Claims {
    /** A switch takes a few round trips. After this long its operator has died, and the clients finish it. */
    private static final long ORPHANED_NANOS = TimeUnit.SECONDS.toNanos(1);

    final Session source;
    final Session target;
    private final MoveRules rules;
    private final Move move;
    private final String targetId;
    private final List<Session> sessions;
    private long repairAt;
    private boolean repairing;

    Bridge(MoveRules rules, Move move, Session source, Session target) {
        this.rules = rules;
        this.move = move;
        this.source = source;
        this.target = target;
        this.sessions = List.of(source, target);
        this.targetId = target.guard.get(target::control).id();
        this.repairAt = source.link.scheduler.nanoTime();
        source.admit(control -> rules.refusalAtSource(move, targetId, control));
        target.admit(control -> rules.refusalAtTarget(move, control));
    }

    /** The target's stage at the last read. A move that has gone counts as sealed: nothing may be granted. */
    Move.Stage stage() {
        for (Move other : target.control().moves()) {
            if (other.number() == move.number() && other.scope().equals(move.scope())) {
                return other.stage();
            }
        }
        return Move.Stage.SEALED;
    }

    boolean isActive() {
        return stage() == Move.Stage.ACTIVE;
    }

    @Override
    public Ticket open(Name name, Mode mode, String details, boolean waits, boolean inTurn, Ticket.Owner owner) {
        return isActive()
                ? target.open(name, mode, details, waits, inTurn, owner)
                : new BridgedTicket(this, name, mode, details, waits, owner);
    }

    @Override
    public @Nullable LockException trouble(Name name, long now) {
        if (stage() == Move.Stage.SWITCHING) {
            return new LockUnavailableException("grants are paused for the cutover to " + target.link);
        }
        LockException trouble = target.trouble(name, now);
        return trouble != null || isActive() ? trouble : source.trouble(name, now);
    }

    @Override
    public List<Session> sessions() {
        return sessions;
    }

    @Override
    public List<Link> deciding() {
        return isActive() ? List.of(target.link) : List.of(source.link, target.link);
    }

    /** Finishes a switch that was left half done, and puts back a seal that the source lost before this client saw it. */
    @Override
    public void tick(long now) {
        source.tick(now);
        target.tick(now);
        Move.Stage stage = stage();
        if (stage == Move.Stage.ACTIVE) {
            source.failStranded(now);
        }
        boolean switching = stage == Move.Stage.SWITCHING;
        boolean unsealed = stage == Move.Stage.ACTIVE && !rules.isSealed(move, targetId, source.control());
        if (!switching && stage != Move.Stage.ACTIVE) {
            repairAt = now + ORPHANED_NANOS;
        } else if ((switching || unsealed) && !repairing && (now - repairAt >= 0)) {
            repairing = true;
            source.link.scheduler.callback(() -> repair(switching));
        }
    }

    private void repair(boolean switching) {
        try {
            rules.seal(move, targetId);
            if (switching) {
                TokenBase.activate(move, source.link, target.link);
            }
        } catch (LockException e) {
            Log.info("Cannot complete the move to " + target.link + " yet: " + e.getMessage());
        } finally {
            source.guard.run(() -> {
                repairing = false;
                repairAt = source.link.scheduler.nanoTime() + ORPHANED_NANOS;
            });
        }
    }
}
