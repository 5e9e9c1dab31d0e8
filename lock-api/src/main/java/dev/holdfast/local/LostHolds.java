package dev.holdfast.local;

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
 * HoldState#mayBeLeftToExpire left to expire} neither stops the next fixed lease nor counts for long.
 */
public final class LostHolds {
    public static final long OVERRUN_NANOS = TimeUnit.MINUTES.toNanos(10);

    private record Key(@Nullable Thread thread, Name name, boolean shared) {}

    private final Map<Key, WeakReference<HoldState>> open = new ConcurrentHashMap<>();
    private final UseCaseContext context;
    private long sweptAt;

    LostHolds(UseCaseContext context) {
        this.context = context;
        this.sweptAt = context.now();
    }

    /** Throws if the calling thread has such a hold of this name. */
    void check(LockSpec spec) {
        if (!open.isEmpty()) {
            check(spec, false);
            check(spec, true);
        }
    }

    private void check(LockSpec spec, boolean shared) {
        WeakReference<HoldState> entry = open.get(new Key(Thread.currentThread(), spec.name(), shared));
        HoldState lost = entry == null ? null : entry.get();
        long overrun = spec.options().maxHoldNanos() == HoldOptions.FOREVER ? OVERRUN_NANOS : 0;
        if (lost != null && lost.hasHandles() && !lost.isAbandoned() && !isOver(lost, context.now(), overrun)) {
            throw new LockLostException(lost.lost().getMessage()
                    + ". This thread still has it open, so its work may be stale. Close that hold before taking the"
                    + " lock again.");
        }
    }

    private static boolean isOver(HoldState lost, long now, long overrun) {
        return lost.mayBeLeftToExpire() && now - lost.grantedAt() >= lost.maxHoldNanos() + overrun;
    }

    // From here on, in the engine loop.

    void add(HoldState hold) {
        if (hold.owner() != null && !hold.spec().mode().isPermit()) {
            open.put(keyOf(hold), new WeakReference<>(hold));
        }
    }

    void closed(HoldState hold) {
        open.computeIfPresent(keyOf(hold), (key, entry) -> entry.refersTo(hold) ? null : entry);
    }

    private static Key keyOf(HoldState hold) {
        return new Key(hold.owner(), hold.spec().name(), hold.spec().mode().isShared());
    }

    /** Once a lease, drops those that no longer count. */
    void tick(long now) {
        if (now - sweptAt >= context.store().leaseNanos()) {
            sweptAt = now;
            open.values().removeIf(entry -> {
                HoldState lost = entry.get();
                return lost == null
                        || lost.owner() == null
                        || !lost.owner().isAlive()
                        || isOver(lost, now, OVERRUN_NANOS);
            });
        }
    }
}
