package dev.holdfast.session;

import dev.holdfast.spi.LockStore;

/**
 * Passes what a store says unasked to the claim that it concerns. It runs in the engine loop.
 *
 * @param claims the session's claims
 * @param control its copy of the store's identity
 * @param heartbeat its heartbeat
 */
record StoreNotices(ClaimTable claims, ControlWatch control, Heartbeat heartbeat) implements LockStore.Listener {
    @Override
    public void wake(String claimId) {
        claims.ifPresent(claimId, StoreClaim::check);
    }

    @Override
    public void granted(String claimId, long token) {
        claims.ifPresent(claimId, claim -> claim.pushed(token));
    }

    @Override
    public void gone(String claimId) {
        claims.ifPresent(claimId, StoreClaim::vanished);
    }

    @Override
    public void resync() {
        control.doubtIdentity();
        heartbeat.hurry();
        heartbeat.recheck();
    }
}
