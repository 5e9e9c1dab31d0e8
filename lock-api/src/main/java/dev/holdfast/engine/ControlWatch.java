package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.spi.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A session's copy of the control record. It never goes back, and it repairs a store whose own copy has. */
final class ControlWatch {
    /** Hears of each read, inside the guard. */
    interface Reader {
        void read(List<String> revoked, long sentAt);

        void failed(LockException cause);
    }

    private final Link link;
    private final Guard guard;
    private final Reader reader;
    private Control control;
    private List<Runnable> waiting = new ArrayList<>();
    private int out;

    ControlWatch(Link link, Guard guard, Control first, Reader reader) {
        this.link = link;
        this.guard = guard;
        this.control = first;
        this.reader = reader;
    }

    Control control() {
        return control;
    }

    /** Runs {@code then} inside the guard, after a read that was sent after this call. Callers share reads. */
    void refresh(Runnable then) {
        waiting.add(then);
        retry();
    }

    /** Reads for those who wait, unless a read is out. */
    void retry() {
        if (out == 0 && !waiting.isEmpty()) {
            read();
        }
    }

    void read() {
        List<Runnable> served = waiting;
        waiting = new ArrayList<>();
        out++;
        long sentAt = link.scheduler.nanoTime();
        guard.later(() -> Stages.<@Nullable StoredRecord>onDone(
                link.<@Nullable StoredRecord>call(store -> store.read(Control.KEY)),
                (stored, error) -> guard.run(() -> answer(stored, error, sentAt, served))));
    }

    private void answer(@Nullable StoredRecord stored, @Nullable Throwable error, long sentAt, List<Runnable> served) {
        out--;
        Control found;
        try {
            if (error != null) {
                throw link.failure(error);
            }
            found = Control.parse(stored, link);
        } catch (LockException e) {
            waiting.addAll(served);
            reader.failed(e);
            return;
        }
        if (found.generation() >= control.generation()) {
            control = found;
        } else {
            // If the read was merely overtaken by a newer one, this compares with an old value and does nothing.
            String expected = stored == null ? null : stored.value();
            String restored = control.withRevoked(found.revoked()).encode();
            guard.later(() -> Stages.after(
                    link.call(store -> store.compareAndSet(Control.KEY, expected, restored, null)), () -> {}));
        }
        reader.read(found.revoked(), sentAt);
        served.forEach(Runnable::run);
        retry();
    }
}
