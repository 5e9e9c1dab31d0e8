package dev.holdfast.etcd;

import dev.holdfast.spi.Claim;
import io.etcd.jetcd.ByteSequence;
import org.jspecify.annotations.Nullable;

/** A claim of this client's that is, or may be, in the store. */
final class OwnClaim {
    final Claim claim;
    final int generation;
    final int slot;
    private final OwnClaims among;

    /** The latest write that was asked for, until it is answered. Only {@link OwnClaims} changes it. */
    volatile @Nullable Object writer;

    /** Whether a bare delete of the key may still land. */
    volatile boolean exposed;

    private volatile @Nullable Stored stored;
    private volatile long promised;
    private boolean swept;

    /**
     * The key as it was last seen.
     *
     * @param claim its value
     * @param created its create revision
     * @param modified its mod revision
     * @param lease its lease
     */
    record Stored(Claim claim, long created, long modified, Lease lease) {}

    OwnClaim(Claim claim, int generation, int slot, OwnClaims among, long now) {
        this.claim = claim;
        this.generation = generation;
        this.slot = slot;
        this.among = among;
        this.promised = now;
    }

    /** Made anew for each use: kept, it would be an eighth of a hold's heap. */
    ByteSequence key() {
        return among.key(this);
    }

    /** Null until the claim's first write is confirmed. */
    @Nullable
    Stored stored() {
        return stored;
    }

    synchronized void saw(Stored seen) {
        Stored known = stored;
        if (known == null || seen.modified() > known.modified()) {
            stored = seen;
        }
    }

    /** The time to tell the engine that the claim lasts until. It will not be swept before then. */
    synchronized long promise() {
        Stored known = stored;
        if (!swept && known != null && known.lease().expiresAt() - promised > 0) {
            promised = known.lease().expiresAt();
        }
        return promised;
    }

    boolean isLapsed(long now) {
        return writer == null && now - promised > 0;
    }

    /** Whether it has lapsed. If so it gets no later promise, since an answer on its way could outlast the sweep. */
    synchronized boolean beginSweep(long now) {
        boolean lapsed = isLapsed(now);
        swept |= lapsed;
        return lapsed;
    }
}
