package dev.holdfast.engine;

import dev.holdfast.LockLostException;
import dev.holdfast.spi.Name;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The holds that were lost while their threads still have them open. An acquire that would have re-entered one is
 * refused: a new grant would put a fresh token on work that began under the old one, and a fence would pass it.
 *
 * <p>Some are never closed. So a hold counts only while something can still close it, and one that was {@linkplain
 * Tenure#mayBeLeftToExpire left to expire} neither stops the next fixed lease nor counts for long.
 */
final class LostHolds {
    static final long OVERRUN_NANOS = TimeUnit.MINUTES.toNanos(10);

    private record Key(@Nullable Thread thread, Name name, boolean shared) {}

    private final Map<Key, WeakReference<Tenure>> open = new ConcurrentHashMap<>();
    private final Link link;
    private final Guard guard;
    private long sweptAt;

    LostHolds(Link link, Guard guard) {
        this.link = link;
        this.guard = guard;
        this.sweptAt = link.scheduler.nanoTime();
    }

    /** Throws if the calling thread has such a hold of this name. */
    void check(Ask ask) {
        if (!open.isEmpty()) {
            check(ask, false);
            check(ask, true);
        }
    }

    private void check(Ask ask, boolean shared) {
        WeakReference<Tenure> entry = open.get(new Key(Thread.currentThread(), ask.name(), shared));
        Tenure lost = entry == null ? null : entry.get();
        long overrun = ask.terms().maxHoldNanos() == HoldTerms.FOREVER ? OVERRUN_NANOS : 0;
        if (lost != null && !isOver(lost, link.scheduler.nanoTime(), overrun)) {
            throw new LockLostException(guard.get(lost::lost).getMessage()
                    + ". This thread still has it open, so its work may be stale. Close that hold before taking the"
                    + " lock again.");
        }
    }

    private static boolean isOver(Tenure lost, long now, long overrun) {
        return lost.mayBeLeftToExpire() && now - lost.start >= lost.ask.terms().maxHoldNanos() + overrun;
    }

    // From here on, inside the guard.

    /** Call it before the loss shows, so that an owner who cannot re-enter finds the hold here. */
    void add(Tenure tenure) {
        if (tenure.owner != null && !tenure.ask.mode().isPermit()) {
            open.put(keyOf(tenure), new WeakReference<>(tenure));
        }
    }

    void closed(Tenure tenure) {
        open.computeIfPresent(keyOf(tenure), (key, entry) -> entry.refersTo(tenure) ? null : entry);
    }

    private static Key keyOf(Tenure tenure) {
        return new Key(tenure.owner, tenure.ask.name(), tenure.ask.mode().isShared());
    }

    /** Once a lease, drops those that no longer count. */
    void tick(long now) {
        if (now - sweptAt >= link.leaseNanos) {
            sweptAt = now;
            open.values().removeIf(entry -> {
                Tenure lost = entry.get();
                return lost == null || lost.owner == null || !lost.owner.isAlive() || isOver(lost, now, OVERRUN_NANOS);
            });
        }
    }
}
