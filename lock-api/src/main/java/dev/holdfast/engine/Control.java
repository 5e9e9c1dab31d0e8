package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.config.Scope;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one record that every client of a store and namespace reads with each heartbeat.
 *
 * @param id tells this store from others, whatever address reaches it
 * @param resets how often clients have found the store replaced or empty, and carried this record over to it
 * @param generation rises with each change to {@code base} or {@code moves}, so that a lost change can be put back
 * @param base what is added to the store's tokens, for names that no move covers
 * @param moves newest first; the first that covers a name decides for it
 * @param revoked the ids of claims that are being force-released
 */
record Control(String id, long resets, long generation, long base, List<Move> moves, List<String> revoked) {
    static final Name KEY = Name.reserved("control");

    /** The version of everything that is stored: this record, claim details, and each backend's layout. */
    static final int VERSION = 1;

    /** Stands for a record that is not there. */
    static final Control ABSENT = new Control("", 0, -1, 0, List.of(), List.of());

    private static final int MAX_REVOKED = 256;

    static Control parse(@Nullable StoredRecord stored, Object store) {
        if (stored == null) {
            return ABSENT;
        }
        try {
            Fields fields = Fields.parse(stored.value());
            if (fields.number("version") != VERSION) {
                throw new LockConfigException(store + " has layout version " + fields.number("version")
                        + ", but this Holdfast knows only version " + VERSION + ". Upgrade this client.");
            }
            List<Move> moves = new ArrayList<>();
            while (fields.has("move." + moves.size() + ".number")) {
                moves.add(Move.read(fields, "move." + moves.size() + "."));
            }
            return new Control(
                    fields.text("id"),
                    fields.number("resets"),
                    fields.number("generation"),
                    fields.number("base"),
                    moves,
                    fields.list("revoked"));
        } catch (IllegalArgumentException e) {
            throw new LockConfigException("The record " + KEY + " in " + store
                    + " is not one that Holdfast wrote. Restore it, or use another namespace.");
        }
    }

    String encode() {
        Fields fields = new Fields()
                .put("version", VERSION)
                .put("id", id)
                .put("resets", resets == 0 ? "" : resets)
                .put("generation", generation)
                .put("base", base)
                .putList("revoked", revoked);
        for (int i = 0; i < moves.size(); i++) {
            moves.get(i).write(fields, "move." + i + ".");
        }
        return fields.toString();
    }

    /** Whether a record that was read in this one's place shows another store, or the same one after it lost its data. */
    boolean isReplacedBy(Control found) {
        return !found.id.equals(id) || found.resets > resets;
    }

    /**
     * This record, for a store that has replaced its own. It keeps the id, which other stores' moves refer to, and counts
     * the reset, so that clients who come later notice too. No base is below the one that the new store may have used.
     */
    Control carriedOverTo(Control found) {
        long least = Math.max(0, found.base);
        List<Move> raised = moves.stream()
                .map(move -> move.stage() == Move.Stage.ACTIVE
                        ? move.at(move.stage(), Math.max(move.base(), least), move.floor())
                        : move)
                .toList();
        return new Control(
                id, Math.max(resets, found.resets) + 1, generation + 1, Math.max(base, least), raised, found.revoked);
    }

    private @Nullable Move moveOf(String name) {
        for (Move move : moves) {
            if (move.scope().contains(name)) {
                return move;
            }
        }
        return null;
    }

    /** The moves that decide for some name in a scope. */
    List<Move> movesOf(Scope scope) {
        return samples(scope).stream()
                .flatMap(name -> Stream.ofNullable(moveOf(name)))
                .distinct()
                .toList();
    }

    /** Names that stand for all of a scope. */
    List<String> samples(Scope scope) {
        return scope.samples(moves.stream().map(Move::scope).toList());
    }

    /** The newest move that set a base for a name. Later ones that have not, such as a seal, leave it in force. */
    private @Nullable Move lastActive(String name) {
        for (Move move : moves) {
            if (move.stage() == Move.Stage.ACTIVE && move.scope().contains(name)) {
                return move;
            }
        }
        return null;
    }

    long baseOf(String name) {
        Move move = lastActive(name);
        return move == null ? base : move.base();
    }

    long lowestBase(Scope scope) {
        return samples(scope).stream().mapToLong(this::baseOf).min().orElse(0);
    }

    /** The token to hand out for one of the store's; 0 if that one was drawn too long before a move to be safe. */
    long tokenOf(String name, long storeToken) {
        Move move = lastActive(name);
        long token = Math.addExact(baseOf(name), storeToken);
        return move != null && token < move.floor() ? 0 : token;
    }

    /** Adds a move or its next stage. The names' earlier moves stay until it is active, in case it is abandoned. */
    Control with(Move move) {
        Stream<Move> kept = moves.stream()
                .filter(old -> !old.scope().equals(move.scope())
                        || (move.stage() != Move.Stage.ACTIVE && old.number() != move.number()));
        return withMoves(base, Stream.concat(Stream.of(move), kept));
    }

    Control without(Move move) {
        return withMoves(base, moves.stream().filter(other -> !other.equals(move)));
    }

    Control raisedBy(long step) {
        return withMoves(
                Math.addExact(base, step),
                moves.stream().map(move -> move.at(move.stage(), Math.addExact(move.base(), step), move.floor())));
    }

    private Control withMoves(long nextBase, Stream<Move> next) {
        return new Control(id, resets, generation + 1, nextBase, next.toList(), revoked);
    }

    /** Adds an id. The oldest are dropped past a limit, since an operator who is killed leaves one behind. */
    Control revoking(String claimId) {
        Stream<String> ids = Stream.concat(Stream.of(claimId), revoked.stream());
        return withRevoked(ids.distinct().limit(MAX_REVOKED).toList());
    }

    Control forgetting(String claimId) {
        return withRevoked(
                revoked.stream().filter(other -> !other.equals(claimId)).toList());
    }

    Control withRevoked(List<String> ids) {
        return new Control(id, resets, generation, base, moves, ids);
    }
}
