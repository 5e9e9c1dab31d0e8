package dev.holdfast.migration;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Log;
import dev.holdfast.session.Session;
import dev.holdfast.spi.Name;
import dev.holdfast.store.MigrationState;
import dev.holdfast.store.StoreConnection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A use case in the middle of a move. Until the target is active, each claim takes the source and then the target, so it
 * excludes both the nodes that are not bridged yet and those that later use the target alone.
 */
public final class Bridge implements ClaimSource {
    /** A switch takes a few round trips. After this long its operator has died, and the clients finish it. */
    private static final long ORPHANED_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Session source;
    private final Session target;
    private final MigrationRules rules;
    private final MigrationState move;
    private final String targetId;
    private final EngineLoop loop;
    private long repairAt;
    private boolean repairing;

    public Bridge(MigrationRules rules, MigrationState move, Session source, Session target) {
        this.rules = rules;
        this.move = move;
        this.source = source;
        this.target = target;
        this.loop = source.connection().loop();
        this.targetId = target.control().id();
        this.repairAt = loop.now();
        source.admit(control -> rules.refusalAtSource(move, targetId, control));
        target.admit(control -> rules.refusalAtTarget(move, control));
        loop.repeat(source.connection().tickNanos(), source.connection()::isAttached, this::tick);
    }

    /** The target's stage at the last read, for any thread. A move that has gone counts as sealed: nothing may be granted. */
    private MigrationState.Stage stage() {
        for (MigrationState other : target.control().moves()) {
            if (other.number() == move.number() && other.scope().equals(move.scope())) {
                return other.stage();
            }
        }
        return MigrationState.Stage.SEALED;
    }

    private boolean isActive() {
        return stage() == MigrationState.Stage.ACTIVE;
    }

    @Override
    public ClaimHandle open(ClaimRequest request, ClaimHandle.Listener listener) {
        return isActive()
                ? target.open(request, listener)
                : new BridgedClaim(source, target, this::stage, request.inQueueOrder(), listener);
    }

    @Override
    public @Nullable LockException trouble(Name name, long now) {
        if (stage() == MigrationState.Stage.SWITCHING) {
            return new LockUnavailableException("grants are paused for the cutover to " + target.connection());
        }
        LockException trouble = target.trouble(name, now);
        return trouble != null || isActive() ? trouble : source.trouble(name, now);
    }

    @Override
    public LockException lapse() {
        return (isActive() ? target : source).lapse();
    }

    @Override
    public boolean isAvailable(long now) {
        return target.isAvailable(now) && (isActive() || source.isAvailable(now));
    }

    @Override
    public List<StoreConnection> deciding() {
        return isActive() ? List.of(target.connection()) : List.of(source.connection(), target.connection());
    }

    /** Finishes a switch that was left half done, and puts back a seal that the source lost before this client saw it. */
    private void tick() {
        long now = loop.now();
        MigrationState.Stage stage = stage();
        if (stage == MigrationState.Stage.ACTIVE) {
            source.failStranded(now);
        }
        boolean switching = stage == MigrationState.Stage.SWITCHING;
        boolean unsealed = stage == MigrationState.Stage.ACTIVE && !rules.isSealed(move, targetId, source.control());
        if (!switching && stage != MigrationState.Stage.ACTIVE) {
            repairAt = now + ORPHANED_NANOS;
        } else if ((switching || unsealed) && !repairing && (now - repairAt >= 0)) {
            repairing = true;
            loop.scheduler().callback(() -> repair(switching));
        }
    }

    private void repair(boolean switching) {
        try {
            rules.seal(move, targetId);
            if (switching) {
                TokenBase.activate(move, source.connection(), target.connection());
            }
        } catch (LockException e) {
            Log.info("Cannot complete the move to " + target.connection() + " yet: " + e.getMessage());
        } finally {
            loop.submit(() -> {
                repairing = false;
                repairAt = loop.now() + ORPHANED_NANOS;
            });
        }
    }
}
