package dev.holdfast.redis;

import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Request;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers which of a client's claims were granted from a queue. A server that lost its last writes can have such a
 * claim as a waiter again, and renewing it there keeps nobody out.
 */
final class QueueGrants implements LockStore.Listener {
    private final LockStore.Listener listener;
    private final Map<String, Long> tokens = new ConcurrentHashMap<>();

    QueueGrants(LockStore.Listener listener) {
        this.listener = listener;
    }

    /** Sees each request before it is sent, since a pushed grant can overtake the answer. */
    void sending(Request request) {
        if (request.action() == Request.Action.ENQUEUE) {
            tokens.put(request.claim().id(), 0L);
        } else if (request.action() == Request.Action.RELEASE) {
            tokens.remove(request.claim().id());
        }
    }

    void note(String claimId, long token) {
        tokens.replace(claimId, token);
    }

    /** The token that the claim was granted from its queue; otherwise 0. */
    long tokenOf(String claimId) {
        return tokens.getOrDefault(claimId, 0L);
    }

    @Override
    public void granted(String claimId, long token) {
        note(claimId, token);
        listener.granted(claimId, token);
    }

    @Override
    public void wake(String claimId) {
        listener.wake(claimId);
    }

    @Override
    public void gone(String claimId) {
        listener.gone(claimId);
    }

    @Override
    public void resync() {
        listener.resync();
    }
}
