package dev.holdfast.client;

import java.lang.ref.SoftReference;

/**
 * Notices that the heap has run out, on whichever thread: the JVM clears all soft references before it throws an
 * {@link OutOfMemoryError}. It may also clear them when memory is merely short, so this is only a suspicion.
 */
final class HeapWatch {
    private SoftReference<Object> canary = new SoftReference<>(new Object());
    private boolean suspected;
    private long suspectedAt;

    /** True once after each shortage, when it is this long ago. Asking often keeps the reference from ageing out. */
    boolean ranOut(long nanosAgo, long now) {
        if (canary.get() == null) {
            suspected = true;
            suspectedAt = now;
            canary = new SoftReference<>(new Object());
        }
        if (!suspected || now - suspectedAt < nanosAgo) {
            return false;
        }
        suspected = false;
        return true;
    }
}
