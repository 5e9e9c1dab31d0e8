package dev.holdfast.etcd;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Name;
import io.etcd.jetcd.ByteSequence;
import java.math.BigInteger;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * This client's claims, and the key of each.
 *
 * <p>etcd keeps a deleted key in its index until a compaction, and every read of a prefix walks over those. With a new
 * key for each claim, a busy lock would get slower with each use. So a claim takes the lowest free <em>slot</em> of its
 * name. A slot is free again only when its delete is confirmed, and every earlier write to it was answered or fenced.
 *
 * <p>A bare delete cannot be fenced. When one stays unanswered, all later claims take their keys from a new
 * <em>generation</em> of slots, so it finds nothing to delete whenever it lands.
 */
final class OwnClaims {
    /** Above any slot's index. */
    private static final long SLOTS_PER_GENERATION = 10_000_000_000L;

    private final String clientId;
    private final Layout layout;
    private final Runnable fence;
    private final Map<String, OwnClaim> byId = new ConcurrentHashMap<>();

    /** By name, a bit for each slot in use. Most names share the one constant that has just the first. */
    private final Map<Name, BigInteger> slots = new HashMap<>();

    private int generation;

    OwnClaims(String clientId, Layout layout, Runnable fence) {
        this.clientId = clientId;
        this.layout = layout;
        this.fence = fence;
    }

    @Nullable
    OwnClaim get(Claim claim) {
        return byId.get(claim.id());
    }

    Collection<OwnClaim> all() {
        return byId.values();
    }

    ByteSequence key(OwnClaim own) {
        return layout.claimKey(own.claim.name(), clientId, own.generation * SLOTS_PER_GENERATION + own.slot);
    }

    /** Gives a new claim its slot. */
    synchronized OwnClaim add(Claim claim, Object writer, long now) {
        BigInteger taken = slots.putIfAbsent(claim.name(), BigInteger.ONE);
        int slot = taken == null ? 0 : taken.not().getLowestSetBit();
        if (taken != null) {
            slots.put(claim.name(), taken.setBit(slot));
        }
        OwnClaim own = new OwnClaim(claim, generation, slot, this, now);
        own.writer = writer;
        byId.put(claim.id(), own);
        return own;
    }

    /** Begins a write, which takes the place of any that is unanswered. Null if the claim is not in the store. */
    synchronized @Nullable OwnClaim beginWrite(Claim claim, Object writer) {
        OwnClaim own = get(claim);
        if (own != null) {
            boolean overtakes = own.writer != null;
            own.writer = writer;
            if (overtakes) {
                fence.run();
            }
        }
        return own;
    }

    /** Lets a release go as a bare delete, unless it was overtaken or an earlier one may still land. */
    synchronized boolean expose(OwnClaim own, Object writer) {
        if (!writer.equals(own.writer) || own.exposed) {
            return false;
        }
        own.exposed = true;
        return true;
    }

    /**
     * Ends a write, unless another has taken its place.
     *
     * @param absent whether the key is now known to be absent, for good
     */
    synchronized boolean endWrite(OwnClaim own, Object writer, boolean absent) {
        if (!writer.equals(own.writer)) {
            return false;
        }
        own.writer = null;
        if (absent) {
            if (own.exposed && own.generation == generation) {
                generation++;
            }
            byId.remove(own.claim.id());
            slots.computeIfPresent(own.claim.name(), (name, taken) -> {
                BigInteger left = taken.clearBit(own.slot);
                return left.signum() == 0 ? null : left;
            });
        }
        return true;
    }
}
