package dev.holdfast.etcd;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.PutOption;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** What a {@link Session} knows of one of its leases. */
final class Lease {
    final long id;
    final Duration ttl;

    /** A Raft term that had begun before the lease was granted. */
    final long term;

    /** The session key, which holds the fence. */
    final ByteSequence key;

    /** The highest epoch that the session key is known to hold. */
    final AtomicLong fence = new AtomicLong();

    /** Whether a Txn found that the lease has ended or was replaced. */
    volatile boolean retired;

    private final PutOption attached;
    private final AtomicLong expiresAt;

    Lease(long id, Duration ttl, long term, ByteSequence key, long askedAt) {
        this.id = id;
        this.ttl = ttl;
        this.term = term;
        this.key = key;
        this.attached = PutOption.builder().withLeaseId(id).build();
        this.expiresAt = new AtomicLong(askedAt + ttl.toNanos());
    }

    long expiresAt() {
        return expiresAt.get();
    }

    void renewed(long askedAt) {
        expiresAt.accumulateAndGet(askedAt + ttl.toNanos(), (known, heard) -> heard - known > 0 ? heard : known);
    }

    /** Writes a key that ends with this lease. */
    Op put(ByteSequence key, ByteSequence value) {
        return Op.put(key, value, attached);
    }
}
