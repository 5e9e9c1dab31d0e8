package dev.holdfast.store;

import dev.holdfast.config.Scope;

/**
 * What one store remembers of one move of names into it or out of it.
 *
 * @param number the same in both stores, and above that of every earlier move in either
 * @param scope the names
 * @param stage what this store is to them
 * @param peerId the other store's {@link ControlRecord#id}
 * @param peer the other store's address
 * @param base when active, what is added to the store's tokens for these names
 * @param floor when active, the least token that may be handed out
 */
public record MigrationState(long number, Scope scope, Stage stage, String peerId, String peer, long base, long floor) {
    public enum Stage {
        /** The target, while the source still gives the tokens. */
        INCOMING,
        /** The target, while its base is worked out. */
        SWITCHING,
        /** The target, which now serves the names. */
        ACTIVE,
        /** The source, which no longer does. */
        SEALED
    }

    public MigrationState at(Stage next, long nextBase, long nextFloor) {
        return new MigrationState(number, scope, next, peerId, peer, nextBase, nextFloor);
    }

    static MigrationState read(Fields fields, String prefix) {
        return new MigrationState(
                fields.number(prefix + "number"),
                fields.scope(prefix),
                Stage.valueOf(fields.text(prefix + "stage")),
                fields.text(prefix + "peer-id"),
                fields.text(prefix + "peer"),
                fields.number(prefix + "base"),
                fields.number(prefix + "floor"));
    }

    void write(Fields fields, String prefix) {
        fields.put(prefix + "number", number)
                .putScope(prefix, scope)
                .put(prefix + "stage", stage)
                .put(prefix + "peer-id", peerId)
                .put(prefix + "peer", peer)
                .put(prefix + "base", base)
                .put(prefix + "floor", floor);
    }
}
