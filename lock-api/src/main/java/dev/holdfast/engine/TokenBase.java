package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.config.Scope;

/** Sets what is added to a store's own tokens, so that they go on from another's. */
final class TokenBase {
    /** How far the tokens of two names in one store may be out of step. */
    private static final long SLACK = 1L << 32;

    /** How many tokens before a switch a waiter may have drawn its own from a sequence, and still keep its place. */
    private static final long QUEUED = 1L << 23;

    private static final long MOST = 1L << 62;

    private TokenBase() {}

    /** Ends a switch. Any number of callers may try at once: all draw from the source after grants have paused. */
    static void activate(Move move, Link source, Link target) {
        Control from = source.readControl();
        long highestBase = from.samples(move.scope()).stream()
                .mapToLong(from::baseOf)
                .max()
                .orElse(0);
        long floor = Math.addExact(highestBase, source.probeToken() + source.store.tokenSkew());
        // Never negative: a store that lost the base would go on far above, and fall when a client put it back.
        long base = Math.max(0, floor + (target.store.hasOneSequence() ? QUEUED : 0) - target.probeToken());
        Move switching = move.at(Move.Stage.SWITCHING, 0, 0);
        target.updateControl(control ->
                control.moves().contains(switching) ? control.with(move.at(Move.Stage.ACTIVE, base, floor)) : control);
    }

    /** A running client would go on with the old base until its next heartbeat, so the roll must be empty. */
    static Control raise(Link link, Scope scope, long token) {
        if (token < 0 || token > MOST) {
            throw new IllegalArgumentException("The token must be from 0 to " + MOST + ", but is " + token);
        }
        link.readControl();
        return link.holding(
                        Member.ROLL,
                        grant -> link.updateControl(control -> {
                            long step = token + SLACK - (control.lowestBase(scope) + grant.token());
                            if (grant.expiresAt() - link.scheduler.nanoTime() <= 0) {
                                throw new LockUnavailableException(
                                        link + " was too slow for the change to be safe. Try again.");
                            }
                            return step > 0 ? control.raisedBy(step) : control;
                        }))
                .orElseThrow(() -> new LockConfigException("Tokens can be raised only while no client is connected to "
                        + link + ". Stop "
                        + Member.list(link.claims(Member.ROLL).stream()
                                .map(Member::read)
                                .toList())
                        + " first."));
    }
}
