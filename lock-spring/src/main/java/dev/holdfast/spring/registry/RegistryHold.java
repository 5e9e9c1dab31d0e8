package dev.holdfast.spring.registry;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * One thread's hold on a {@link RegistryLock}: how often the thread has entered it, and when it expires.
 *
 * <p>A hold that began with a time to live has a timer, which closes it when that time is up or its thread dies. One
 * that began without is an ordinary blocking hold. It never expires, and the client frees it if its thread dies.
 */
final class RegistryHold {
    private final Hold hold;
    private final Thread owner = Thread.currentThread();
    private int entries = 1;

    /** The current timer. A renewal replaces it, and only the current one may end the hold. Guarded by this. */
    private @Nullable Thread timer;

    /** Guarded by this. */
    private boolean expired;

    RegistryHold(Hold hold, @Nullable Duration ttl) {
        this.hold = hold;
        if (ttl != null) {
            startTimer(ttl);
        }
    }

    /** Enters the hold again, and renews it. One that was left to expire says no, and its thread may start afresh. */
    synchronized boolean reenter(@Nullable Duration ttl) {
        if (expired) {
            return false;
        }
        renew(ttl);
        entries++;
        return true;
    }

    /** Throws {@link LockLostException} if the hold has expired or is lost. */
    synchronized void renew(@Nullable Duration ttl) {
        ensureNotExpired();
        hold.ensureValid();
        if (stopTimer()) {
            startTimer(ttl == null ? ChronoUnit.FOREVER.getDuration() : ttl);
        }
    }

    /** Undoes one entry, and says whether it was the last. */
    synchronized boolean leave() {
        return --entries == 0;
    }

    /** Throws {@link LockLostException} if the hold has expired or is lost. */
    void close() {
        stopTimer();
        ensureNotExpired();
        hold.close();
    }

    synchronized boolean hasExpired() {
        return expired;
    }

    private void ensureNotExpired() {
        if (hasExpired()) {
            throw new LockLostException("The time to live of lock " + Name.quote(hold.name())
                    + " ran out, so its work may have overlapped a rival's. Ask for longer, or renew it sooner.");
        }
    }

    private synchronized void startTimer(Duration ttl) {
        timer = Thread.ofVirtual().name("holdfast-ttl").start(() -> {
            try {
                owner.join(ttl);
                expire();
            } catch (InterruptedException _) {
                // The lock was renewed or unlocked.
            }
        });
    }

    /** Says whether there was a timer. */
    private synchronized boolean stopTimer() {
        Thread stopped = timer;
        timer = null;
        if (stopped != null) {
            stopped.interrupt();
        }
        return stopped != null;
    }

    private synchronized void expire() {
        if (Thread.currentThread().equals(timer)) {
            expired = true;
            var _ = hold.closeAsync(); // it fails only for a loss, which the client has logged
        }
    }
}
