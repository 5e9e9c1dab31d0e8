package dev.holdfast.etcd;

import dev.holdfast.spi.Mode;
import io.etcd.jetcd.kv.GetResponse;
import java.util.List;

/**
 * A summary of the claims that a new claim joined behind. One comes from the claim's own Txn and one from the watch, and
 * they differ if the watch had lost an event.
 *
 * @param count how many they were
 * @param revisions the sum of their create revisions
 */
record Ahead(long count, long revisions) {
    /** Confirms nothing. */
    static final Ahead UNKNOWN = new Ahead(-1, 0);

    private static final long ANY = -1;

    /**
     * What the read before a claim's put showed. For an exclusive claim the count is enough: if a claim that has left
     * stands in for one that was missed, it blocks just as well.
     */
    static Ahead of(Mode mode, GetResponse read, List<Entry> claims) {
        if (read.isMore()) {
            return mode.isExclusive() ? new Ahead(read.getCount(), ANY) : UNKNOWN;
        }
        long revisions = 0;
        for (Entry claim : claims) {
            revisions += claim.revision();
        }
        return new Ahead(claims.size(), revisions);
    }

    boolean confirms(Ahead heard) {
        return count == heard.count && (revisions == ANY || revisions == heard.revisions);
    }
}
