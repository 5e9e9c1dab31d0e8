package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.config.Scope;
import dev.holdfast.config.UseCase;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which clients may run at each stage of a move. Each refusal names the step that was missed. */
final class MoveRules {
    final UseCase useCase;
    final Link source;
    final Link target;
    private final Scope scope;

    MoveRules(UseCase useCase, Link source, Link target) {
        this.useCase = useCase;
        this.scope = useCase.scope();
        this.source = source;
        this.target = target;
    }

    /** Why a client that is not bridged may not use its store; null if it may. */
    static @Nullable String refusalAlone(UseCase useCase, Control control) {
        return control.movesOf(useCase.scope()).stream()
                .filter(move -> move.stage() != Move.Stage.ACTIVE)
                .findFirst()
                .map(move -> refusal(useCase, move))
                .orElse(null);
    }

    private static String refusal(UseCase useCase, Move move) {
        String names = "The locks " + move.scope();
        if (move.stage() == Move.Stage.ACTIVE) {
            return names + " have moved back to " + useCase.store()
                    + ". Restart this node with the current configuration.";
        }
        return move.stage() == Move.Stage.SEALED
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
    String refusalAtSource(Move move, String targetId, Control control) {
        return control.movesOf(scope).stream()
                .filter(other -> other.stage() == Move.Stage.ACTIVE
                        ? other.number() > move.number()
                        : !isSealOf(move, targetId, other))
                .findFirst()
                .map(other -> refusal(useCase, other))
                .orElse(null);
    }

    /** Why a bridged client may no longer use the target. */
    @Nullable
    String refusalAtTarget(Move move, Control control) {
        return current(move, control) != null
                ? null
                : target + " no longer expects the locks " + scope + " from " + source
                        + ": the move was abandoned or replaced. Restart this node with the current configuration.";
    }

    /** The same move, as the target's record has it now. */
    @Nullable
    Move current(Move move, Control to) {
        List<Move> moves = to.movesOf(scope);
        return moves.size() == 1 && moves.get(0).number() == move.number() ? moves.get(0) : null;
    }

    private static boolean isSealOf(Move move, String targetId, Move other) {
        return other.stage() == Move.Stage.SEALED
                && other.number() == move.number()
                && other.peerId().equals(targetId);
    }

    boolean isSealed(Move move, String targetId, Control from) {
        return from.movesOf(scope).stream().anyMatch(other -> isSealOf(move, targetId, other));
    }

    void seal(Move move, String targetId) {
        source.updateControl(from -> {
            refuseIf(refusalAtSource(move, targetId, from));

            return isSealed(move, targetId, from)
                    ? from
                    : from.with(
                            new Move(move.number(), scope, Move.Stage.SEALED, targetId, target.settings.place(), 0, 0));
        });
    }

    /** This move as the target has it; null if it has yet to start. It throws if the two stores cannot make it. */
    @Nullable
    Move existing(Control from, Control to) {
        if (from.id().equals(to.id()) && !from.id().isEmpty()) {
            throw new LockConfigException(
                    useCase.key("migrate-to") + " (" + target + ") is the same store and namespace as "
                            + useCase.key("url") + " (" + source + "). Name the store that the locks should move to.");
        }
        Move found = null;
        for (Move move : to.movesOf(scope)) {
            boolean fromHere = move.peerId().equals(from.id()) || source.settings.isAt(move.peer());
            boolean superseded = from.movesOf(scope).stream()
                    .anyMatch(back -> back.stage() == Move.Stage.ACTIVE && back.number() > move.number());
            if (move.stage() == Move.Stage.SEALED || superseded) {
                continue;
            }
            if (!fromHere || !move.scope().equals(scope)) {
                throw new LockConfigException(target + " already has the locks " + move.scope() + " from " + move.peer()
                        + ", but this node would move " + scope + " from " + source + ". Give every node the same "
                        + useCase.key("url") + " and use cases, or give the target another namespace.");
            }
            found = move;
        }
        Move expected = found != null ? found : sealFor(from, to);
        refuseIf(expected == null ? refusalAlone(useCase, from) : refusalAtSource(expected, to.id(), from));
        return found;
    }

    /** The source's seal for this target. It is there without a move if an abandon raced the cutover. */
    private @Nullable Move sealFor(Control from, Control to) {
        return from.movesOf(scope).stream()
                .filter(move -> move.stage() == Move.Stage.SEALED
                        && move.peerId().equals(to.id())
                        && move.scope().equals(scope))
                .findFirst()
                .orElse(null);
    }

    /** Finds the move, or starts it. A client calls this once it is on both rolls. */
    Move join() {
        Control to = target.updateControl(control -> control);
        Control from = source.updateControl(control -> control);
        checkMembers(existing(from, to), to.id());
        Control joined = target.updateControl(current -> {
            // The source is read second, so a seal that it shows is one for a move that the target's copy has too.
            Control now = source.readControl();
            if (existing(now, current) != null) {
                return current;
            }
            long last = Stream.concat(now.moves().stream(), current.moves().stream())
                    .mapToLong(Move::number)
                    .max()
                    .orElse(0);
            Move seal = sealFor(now, current);
            long number = seal == null ? last + 1 : seal.number();
            return current.with(new Move(number, scope, Move.Stage.INCOMING, from.id(), source.settings.place(), 0, 0));
        });
        return requireNonNull(existing(source.readControl(), joined));
    }

    /** Refuses while a live client of either store is set up for another move, or uses the target too early. */
    void checkMembers(@Nullable Move move, String targetId) {
        List<Member> atTarget = target.members(scope);
        List<Member> astray = Stream.concat(source.members(scope).stream(), atTarget.stream())
                .filter(member -> member.isBridged()
                        && !(member.targetId().equals(targetId)
                                && member.scope().equals(scope)))
                .toList();
        if (!astray.isEmpty()) {
            throw new LockConfigException("This node would move " + scope + " to " + target + ", but another ("
                    + Member.list(astray) + ") moves " + astray.get(0).scope() + " to "
                    + astray.get(0).target()
                    + ". Give every node the same " + useCase.key("migrate-to") + " and namespace.");
        }
        List<Member> early =
                atTarget.stream().filter(member -> !member.isBridged()).toList();
        if (!early.isEmpty() && (move == null || move.stage() != Move.Stage.ACTIVE)) {
            throw new LockConfigException(
                    "A client (" + Member.list(early) + ") already locks these names on " + target + " alone,"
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
