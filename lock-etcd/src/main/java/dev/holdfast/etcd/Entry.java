package dev.holdfast.etcd;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import io.etcd.jetcd.ByteSequence;
import java.util.ArrayList;
import java.util.List;

/**
 * A claim in a name's queue.
 *
 * @param key where it is stored
 * @param claim what it says
 * @param revision the revision that created it, which is its place in the queue
 * @param lease the lease that it is attached to
 */
record Entry(ByteSequence key, Claim claim, long revision, long lease) {
    long token() {
        return Outcome.Granted.tokenOf(revision);
    }

    static List<Mode> modes(List<Entry> queue) {
        List<Mode> modes = new ArrayList<>(queue.size() + 1);
        queue.forEach(entry -> modes.add(entry.claim().mode()));
        return modes;
    }
}
