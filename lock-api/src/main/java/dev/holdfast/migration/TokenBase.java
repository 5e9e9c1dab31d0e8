package dev.holdfast.migration;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.config.Scope;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.MigrationState;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.StoreConnection;

/** Sets what is added to a store's own tokens, so that they go on from another's. */
public final class TokenBase {
    /** How far the tokens of two names in one store may be out of step. */
    private static final long SLACK = 1L << 32;

    /** How many tokens before a switch a waiter may have drawn its own from a sequence, and still keep its place. */
    private static final long QUEUED = 1L << 23;

    private static final long MOST = 1L << 62;

    private TokenBase() {}

    /** Ends a switch. Any number of callers may try at once: all draw from the source after grants have paused. */
    static void activate(MigrationState move, StoreConnection source, StoreConnection target) {
        ControlRecord from = source.readControl();
        long highestBase = from.samples(move.scope()).stream()
                .mapToLong(from::baseOf)
                .max()
                .orElse(0);
        long floor =
                Math.addExact(highestBase, source.probeToken() + source.store().tokenSkew());
        // Never negative: a store that lost the base would go on far above, and fall when a client put it back.
        long base = Math.max(0, floor + (target.store().hasOneSequence() ? QUEUED : 0) - target.probeToken());
        MigrationState switching = move.at(MigrationState.Stage.SWITCHING, 0, 0);
        target.updateControl(control -> control.moves().contains(switching)
                ? control.with(move.at(MigrationState.Stage.ACTIVE, base, floor))
                : control);
    }

    /** A running client would go on with the old base until its next heartbeat, so the client list must be empty. */
    public static ControlRecord raise(StoreConnection connection, Scope scope, long token) {
        if (token < 0 || token > MOST) {
            throw new IllegalArgumentException("The token must be from 0 to " + MOST + ", but is " + token);
        }
        connection.readControl();
        return connection
                .holding(
                        RegisteredClient.LIST,
                        grant -> connection.updateControl(control -> {
                            long step = token + SLACK - (control.lowestBase(scope) + grant.token());
                            if (grant.expiresAt() - connection.scheduler().nanoTime() <= 0) {
                                throw new LockUnavailableException(
                                        connection + " was too slow for the change to be safe. Try again.");
                            }
                            return step > 0 ? control.raisedBy(step) : control;
                        }))
                .orElseThrow(() -> new LockConfigException("Tokens can be raised only while no client is connected to "
                        + connection + ". Stop "
                        + RegisteredClient.list(connection.claims(RegisteredClient.LIST).stream()
                                .map(RegisteredClient::read)
                                .toList())
                        + " first."));
    }
}
