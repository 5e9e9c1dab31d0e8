package dev.holdfast.migration;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.config.Scope;
import dev.holdfast.config.UseCase;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.MigrationState;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.StoreConnection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which clients may run at each stage of a move. Each refusal names the step that was missed. */
public final class MigrationRules {
    private final UseCase useCase;
    private final StoreConnection source;
    private final StoreConnection target;
    private final Scope scope;

    public MigrationRules(UseCase useCase, StoreConnection source, StoreConnection target) {
        this.useCase = useCase;
        this.scope = useCase.scope();
        this.source = source;
        this.target = target;
    }

    /** Why a client that is not bridged may not use its store; null if it may. */
    public static @Nullable String refusalAlone(UseCase useCase, ControlRecord control) {
        return control.movesOf(useCase.scope()).stream()
                .filter(move -> move.stage() != MigrationState.Stage.ACTIVE)
                .findFirst()
                .map(move -> refusal(useCase, move))
                .orElse(null);
    }

    private static String refusal(UseCase useCase, MigrationState move) {
        String names = "The locks " + move.scope();
        if (move.stage() == MigrationState.Stage.ACTIVE) {
            return names + " have moved back to " + useCase.store()
                    + ". Restart this node with the current configuration.";
        }
        return move.stage() == MigrationState.Stage.SEALED
                ? names + " have moved from " + useCase.store() + " to " + move.peer() + ", and this node missed that"
                        + " migration. Give it " + useCase.key("migrate-to") + " for them, or, once the cutover has"
                        + " finished, the new " + useCase.key("url") + "."
                : names + " are still moving from " + move.peer() + " to " + useCase.store() + ". Keep the old "
                        + useCase.key("url") + " with " + useCase.key("migrate-to")
                        + " until 'holdfast migrate cutover'"
                        + " has finished. If the move was rolled back, run 'holdfast migrate abandon'.";
    }

    /** Why a bridged client may no longer use the source. */
    @Nullable
    String refusalAtSource(MigrationState move, String targetId, ControlRecord control) {
        return control.movesOf(scope).stream()
                .filter(other -> other.stage() == MigrationState.Stage.ACTIVE
                        ? other.number() > move.number()
                        : !isSealOf(move, targetId, other))
                .findFirst()
                .map(other -> refusal(useCase, other))
                .orElse(null);
    }

    /** Why a bridged client may no longer use the target. */
    @Nullable
    String refusalAtTarget(MigrationState move, ControlRecord control) {
        return current(move, control) != null
                ? null
                : target + " no longer expects the locks " + scope + " from " + source
                        + ": the move was abandoned or replaced. Restart this node with the current configuration.";
    }

    /** The same move, as the target's record has it now. */
    @Nullable
    MigrationState current(MigrationState move, ControlRecord to) {
        List<MigrationState> moves = to.movesOf(scope);
        return moves.size() == 1 && moves.get(0).number() == move.number() ? moves.get(0) : null;
    }

    private static boolean isSealOf(MigrationState move, String targetId, MigrationState other) {
        return other.stage() == MigrationState.Stage.SEALED
                && other.number() == move.number()
                && other.peerId().equals(targetId);
    }

    boolean isSealed(MigrationState move, String targetId, ControlRecord from) {
        return from.movesOf(scope).stream().anyMatch(other -> isSealOf(move, targetId, other));
    }

    void seal(MigrationState move, String targetId) {
        source.updateControl(from -> {
            refuseIf(refusalAtSource(move, targetId, from));

            return isSealed(move, targetId, from)
                    ? from
                    : from.with(new MigrationState(
                            move.number(),
                            scope,
                            MigrationState.Stage.SEALED,
                            targetId,
                            target.settings().place(),
                            0,
                            0));
        });
    }

    /** This move as the target has it; null if it has yet to start. It throws if the two stores cannot make it. */
    @Nullable
    public MigrationState existing(ControlRecord from, ControlRecord to) {
        if (from.id().equals(to.id()) && !from.id().isEmpty()) {
            throw new LockConfigException(
                    useCase.key("migrate-to") + " (" + target + ") is the same store and namespace as "
                            + useCase.key("url") + " (" + source + "). Name the store that the locks should move to.");
        }
        MigrationState found = null;
        for (MigrationState move : to.movesOf(scope)) {
            boolean fromHere =
                    move.peerId().equals(from.id()) || source.settings().isAt(move.peer());
            boolean superseded = from.movesOf(scope).stream()
                    .anyMatch(back -> back.stage() == MigrationState.Stage.ACTIVE && back.number() > move.number());
            if (move.stage() == MigrationState.Stage.SEALED || superseded) {
                continue;
            }
            if (!fromHere || !move.scope().equals(scope)) {
                throw new LockConfigException(target + " already has the locks " + move.scope() + " from " + move.peer()
                        + ", but this node would move " + scope + " from " + source + ". Give every node the same "
                        + useCase.key("url") + " and use cases, or give the target another namespace.");
            }
            found = move;
        }
        MigrationState expected = found != null ? found : sealFor(from, to);
        refuseIf(expected == null ? refusalAlone(useCase, from) : refusalAtSource(expected, to.id(), from));
        return found;
    }

    /** The source's seal for this target. It is there without a move if an abandon raced the cutover. */
    private @Nullable MigrationState sealFor(ControlRecord from, ControlRecord to) {
        return from.movesOf(scope).stream()
                .filter(move -> move.stage() == MigrationState.Stage.SEALED
                        && move.peerId().equals(to.id())
                        && move.scope().equals(scope))
                .findFirst()
                .orElse(null);
    }

    /** Finds the move, or starts it. A client calls this once it is on both client lists. */
    public MigrationState join() {
        ControlRecord to = target.updateControl(control -> control);
        ControlRecord from = source.updateControl(control -> control);
        checkClients(existing(from, to), to.id());
        ControlRecord joined = target.updateControl(current -> {
            // The source is read second, so a seal that it shows is one for a move that the target's copy has too.
            ControlRecord now = source.readControl();
            if (existing(now, current) != null) {
                return current;
            }
            long last = Stream.concat(now.moves().stream(), current.moves().stream())
                    .mapToLong(MigrationState::number)
                    .max()
                    .orElse(0);
            MigrationState seal = sealFor(now, current);
            long number = seal == null ? last + 1 : seal.number();
            return current.with(new MigrationState(
                    number,
                    scope,
                    MigrationState.Stage.INCOMING,
                    from.id(),
                    source.settings().place(),
                    0,
                    0));
        });
        return requireNonNull(existing(source.readControl(), joined));
    }

    /** Refuses while a live client of either store is set up for another move, or uses the target too early. */
    void checkClients(@Nullable MigrationState move, String targetId) {
        List<RegisteredClient> atTarget = target.clients(scope);
        List<RegisteredClient> astray = Stream.concat(source.clients(scope).stream(), atTarget.stream())
                .filter(client -> client.isBridged()
                        && !(client.targetId().equals(targetId)
                                && client.scope().equals(scope)))
                .toList();
        if (!astray.isEmpty()) {
            throw new LockConfigException("This node would move " + scope + " to " + target + ", but another ("
                    + RegisteredClient.list(astray) + ") moves " + astray.get(0).scope() + " to "
                    + astray.get(0).target()
                    + ". Give every node the same " + useCase.key("migrate-to") + " and namespace.");
        }
        List<RegisteredClient> early =
                atTarget.stream().filter(client -> !client.isBridged()).toList();
        if (!early.isEmpty() && (move == null || move.stage() != MigrationState.Stage.ACTIVE)) {
            throw new LockConfigException(
                    "A client (" + RegisteredClient.list(early) + ") already locks these names on " + target + " alone,"
                            + " before the cutover. Give it the old " + useCase.key("url") + " with "
                            + useCase.key("migrate-to")
                            + ", or give the target another namespace.");
        }
    }

    private static void refuseIf(@Nullable String refusal) {
        if (refusal != null) {
            throw new LockConfigException(refusal);
        }
    }
}
