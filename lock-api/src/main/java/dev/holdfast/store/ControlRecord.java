package dev.holdfast.store;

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
public record ControlRecord(
        String id, long resets, long generation, long base, List<MigrationState> moves, List<String> revoked) {
    public static final Name KEY = Name.reserved("control");

    /** The version of everything that is stored: this record, claim details, and each backend's layout. */
    static final int VERSION = 1;

    /** Stands for a record that is not there. */
    public static final ControlRecord ABSENT = new ControlRecord("", 0, -1, 0, List.of(), List.of());

    private static final int MAX_REVOKED = 256;

    public static ControlRecord parse(@Nullable StoredRecord stored, Object store) {
        if (stored == null) {
            return ABSENT;
        }
        try {
            Fields fields = Fields.parse(stored.value());
            if (fields.number("version") != VERSION) {
                throw new LockConfigException(store + " has layout version " + fields.number("version")
                        + ", but this Holdfast knows only version " + VERSION + ". Upgrade this client.");
            }
            List<MigrationState> moves = new ArrayList<>();
            while (fields.has("move." + moves.size() + ".number")) {
                moves.add(MigrationState.read(fields, "move." + moves.size() + "."));
            }
            return new ControlRecord(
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

    public String encode() {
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
    public boolean isReplacedBy(ControlRecord found) {
        return !found.id.equals(id) || found.resets > resets;
    }

    /**
     * This record, for a store that has replaced its own. It keeps the id, which other stores' moves refer to, and counts
     * the reset, so that clients who come later notice too. No base is below the one that the new store may have used.
     */
    public ControlRecord carriedOverTo(ControlRecord found) {
        long least = Math.max(0, found.base);
        List<MigrationState> raised = moves.stream()
                .map(move -> move.stage() == MigrationState.Stage.ACTIVE
                        ? move.at(move.stage(), Math.max(move.base(), least), move.floor())
                        : move)
                .toList();
        return new ControlRecord(
                id, Math.max(resets, found.resets) + 1, generation + 1, Math.max(base, least), raised, found.revoked);
    }

    private @Nullable MigrationState moveOf(String name) {
        for (MigrationState move : moves) {
            if (move.scope().contains(name)) {
                return move;
            }
        }
        return null;
    }

    /** The moves that decide for some name in a scope. */
    public List<MigrationState> movesOf(Scope scope) {
        return samples(scope).stream()
                .flatMap(name -> Stream.ofNullable(moveOf(name)))
                .distinct()
                .toList();
    }

    /** Names that stand for all of a scope. */
    public List<String> samples(Scope scope) {
        return scope.samples(moves.stream().map(MigrationState::scope).toList());
    }

    /** The newest move that set a base for a name. Later ones that have not, such as a seal, leave it in force. */
    private @Nullable MigrationState lastActive(String name) {
        for (MigrationState move : moves) {
            if (move.stage() == MigrationState.Stage.ACTIVE && move.scope().contains(name)) {
                return move;
            }
        }
        return null;
    }

    public long baseOf(String name) {
        MigrationState move = lastActive(name);
        return move == null ? base : move.base();
    }

    public long lowestBase(Scope scope) {
        return samples(scope).stream().mapToLong(this::baseOf).min().orElse(0);
    }

    /** The token to hand out for one of the store's; 0 if that one was drawn too long before a move to be safe. */
    public long tokenOf(String name, long storeToken) {
        MigrationState move = lastActive(name);
        long token = Math.addExact(baseOf(name), storeToken);
        return move != null && token < move.floor() ? 0 : token;
    }

    /** Adds a move or its next stage. The names' earlier moves stay until it is active, in case it is abandoned. */
    public ControlRecord with(MigrationState move) {
        Stream<MigrationState> kept = moves.stream()
                .filter(old -> !old.scope().equals(move.scope())
                        || (move.stage() != MigrationState.Stage.ACTIVE && old.number() != move.number()));
        return withMoves(base, Stream.concat(Stream.of(move), kept));
    }

    public ControlRecord without(MigrationState move) {
        return withMoves(base, moves.stream().filter(other -> !other.equals(move)));
    }

    public ControlRecord raisedBy(long step) {
        return withMoves(
                Math.addExact(base, step),
                moves.stream().map(move -> move.at(move.stage(), Math.addExact(move.base(), step), move.floor())));
    }

    private ControlRecord withMoves(long nextBase, Stream<MigrationState> next) {
        return new ControlRecord(id, resets, generation + 1, nextBase, next.toList(), revoked);
    }

    /** Adds an id. The oldest are dropped past a limit, since an operator who is killed leaves one behind. */
    public ControlRecord revoking(String claimId) {
        Stream<String> ids = Stream.concat(Stream.of(claimId), revoked.stream());
        return withRevoked(ids.distinct().limit(MAX_REVOKED).toList());
    }

    public ControlRecord forgetting(String claimId) {
        return withRevoked(
                revoked.stream().filter(other -> !other.equals(claimId)).toList());
    }

    public ControlRecord withRevoked(List<String> ids) {
        return new ControlRecord(id, resets, generation, base, moves, ids);
    }
}
