package dev.holdfast.etcd;

import dev.holdfast.spi.LockStore.Listener;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Turn;
import io.etcd.jetcd.ByteSequence;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One name's queue as a read showed it and events have changed it, and the notices that it owes this client's waiters.
 *
 * <p><b>Events are not trusted to be complete.</b> Before 3.4.36 and 3.5.18, etcd can drop those of a slow watch at a
 * compaction, and say nothing. Nobody joins a queue ahead of a claim, so events that are lost after its put only delay it.
 * Those lost before could hide a rival, so a claim that came by an event is granted only if its own Txn saw the same
 * claims {@link Ahead}. Otherwise it is woken, and a read decides. An event that cannot follow from the copy breaks it.
 *
 * <p>Only a change to a claim that blocks the first waiter leads to a walk of the queue. Its owner's lock guards it.
 */
final class QueueCopy {
    private final Map<ByteSequence, Place> places = new LinkedHashMap<>();
    private final Map<String, Ahead> waiting;
    private final Listener listener;
    private final long readAt;
    private long heardAt;
    private long revisions;
    private boolean undecided = true;
    private boolean broken;

    private static final class Place {
        Entry entry;

        /** What the copy had before it; null once a read vouches for that. */
        @Nullable
        Ahead unconfirmed;

        boolean woken;
        boolean blocks;

        Place(Entry entry, @Nullable Ahead unconfirmed) {
            this.entry = entry;
            this.unconfirmed = unconfirmed;
        }
    }

    /** Starts from a read. It takes each claim that it gives notice of out of {@code waiting}. */
    QueueCopy(List<Entry> read, long readAt, Map<String, Ahead> waiting, Listener listener) {
        this.waiting = waiting;
        this.listener = listener;
        this.readAt = readAt;
        read.forEach(entry -> append(entry, null));
    }

    /** Whether it is known to differ from the store. If so it grants nothing more. */
    boolean isBroken() {
        return broken;
    }

    /** Takes in an event, after which the key holds {@code entry}, or no claim. */
    void apply(long revision, ByteSequence key, @Nullable Entry entry, List<Runnable> notices) {
        broken |= revision < heardAt;
        heardAt = revision;
        if (broken || revision <= readAt) {
            return;
        }
        Place known = entry == null ? places.remove(key) : places.get(key);
        undecided |= known != null && known.blocks;
        if (entry == null) {
            if (known != null) {
                revisions -= known.entry.revision();
                String id = known.entry.claim().id();
                if (waiting.remove(id) != null) {
                    notices.add(() -> listener.gone(id));
                }
            }
        } else if (known == null && entry.revision() == revision) {
            append(entry, new Ahead(places.size(), revisions));
            undecided |= waiting.containsKey(entry.claim().id());
        } else if (known != null && entry.revision() == known.entry.revision()) {
            known.entry = entry;
        } else {
            broken = true;
        }
    }

    /** The waiters have changed. */
    void reconsider() {
        undecided = true;
    }

    /** Walks from the head only as far as a claim can be granted: all behind a waiting claim wait too. */
    void decide(List<Runnable> notices) {
        if (!undecided) {
            return;
        }
        undecided = false;
        List<Place> passed = new ArrayList<>();
        List<Mode> modes = new ArrayList<>();
        for (Place place : places.values()) {
            if (broken || waiting.isEmpty()) {
                return;
            }
            Mode mode = place.entry.claim().mode();
            passed.add(place);
            modes.add(mode);
            place.blocks = mode.isExclusive();
            Ahead read = waiting.get(place.entry.claim().id());
            if (read != null) {
                Turn turn = Turn.of(modes, modes.size() - 1);
                if (turn instanceof Turn.Wait wait) {
                    passed.subList(wait.from(), wait.to()).forEach(blocker -> blocker.blocks = true);
                    place.blocks = true;
                } else {
                    tell(place, turn, read, notices);
                }
            }
            if (place.blocks) {
                return;
            }
        }
    }

    private void tell(Place place, Turn turn, Ahead read, List<Runnable> notices) {
        if (place.unconfirmed != null && read.confirms(place.unconfirmed)) {
            place.unconfirmed = null;
        }
        Entry entry = place.entry;
        String id = entry.claim().id();
        if (turn instanceof Turn.Go && place.unconfirmed == null) {
            waiting.remove(id);
            notices.add(() -> listener.granted(id, entry.token()));
        } else if (place.woken) {
            // It was woken, and a read has told it to wait.
            broken = true;
        } else {
            place.woken = true;
            waiting.remove(id);
            notices.add(() -> listener.wake(id));
        }
    }

    private void append(Entry entry, @Nullable Ahead unconfirmed) {
        places.put(entry.key(), new Place(entry, unconfirmed));
        revisions += entry.revision();
    }
}
